package main

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"strings"
)

// A record is a named type that may stand on the other side of a converter.
type record struct {
	Name       string            `json:"name"`
	Members    map[string]string `json:"members"` // each with the key of the type that it holds, if that has one
	Embeds     []string          `json:"embeds,omitempty"`
	Deprecated []string          `json:"deprecated,omitempty"`
	Getters    []string          `json:"getters,omitempty"` // methods that take nothing and return one value
}

func keyOf(named *types.Named) string {
	object := named.Obj()
	if object.Parent() != object.Pkg().Scope() { // two functions may each declare a type of one name
		return fmt.Sprintf("%s.%s@%d", object.Pkg().Path(), object.Name(), object.Pos())
	}
	return object.Pkg().Path() + "." + object.Name()
}

// elementOf returns the named struct or interface behind any pointers, slices and maps, or nil.
func elementOf(t types.Type) *types.Named {
	// A type such as `type T []T` has no end.
	for depth := 0; t != nil && depth < 8; depth++ {
		switch shape := t.Underlying().(type) {
		case *types.Struct, *types.Interface:
			if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
				return named.Origin()
			}
			return nil
		case interface{ Elem() types.Type }:
			t = shape.Elem()
		default:
			return nil
		}
	}
	return nil
}

// describe returns the key of the type's element, or "", and adds its record to the index.
func (p *program) describe(t types.Type) string {
	named := elementOf(t)
	if named == nil {
		return ""
	}
	key, isKnown := keyOf(named), false
	if isBuilder(named) {
		return strings.TrimSuffix(key, "_builder")
	}
	found := record{Name: named.Obj().Pkg().Name() + "." + named.Obj().Name(), Members: map[string]string{}}
	p.locked(func() {
		if _, isKnown = p.Records[key]; !isKnown {
			p.Records[key] = record{}
		}
	})
	if isKnown {
		return key
	}
	var receiver types.Type = named
	if fields, ok := named.Underlying().(*types.Struct); ok {
		receiver = types.NewPointer(named)
		for at := range fields.NumFields() {
			each := fields.Field(at)
			found.Members[each.Name()] = ""
			if p.isDeprecated(each) {
				found.Deprecated = append(found.Deprecated, each.Name())
			}
			if each.Embedded() {
				found.Embeds = append(found.Embeds, each.Name())
				found.Members[each.Name()] = p.describe(each.Type())
			} else if held := elementOf(each.Type()); held != nil {
				found.Members[each.Name()] = keyOf(held)
			}
		}
	}
	methods := types.NewMethodSet(receiver)
	for at := range methods.Len() {
		if each := methods.At(at).Obj(); isGetter(each) && !strings.HasSuffix(p.fset.Position(each.Pos()).Filename, "_test.go") {
			found.Getters = append(found.Getters, each.Name())
		}
	}
	p.locked(func() { p.Records[key] = found })
	return key
}

var deprecation = regexp.MustCompile(`(?im)^\W*deprecated\b`)

// noteDeprecated goes by comments, which generators copy from the schema. Many schemas never set the option.
func (p *program) noteDeprecated(tree *ast.File) {
	ast.Inspect(tree, func(node ast.Node) bool {
		if each, ok := node.(*ast.Field); ok && deprecation.MatchString(each.Doc.Text()+each.Comment.Text()) {
			for _, name := range each.Names {
				p.deprecated.Store(name.Pos(), true)
			}
		}
		_, isFunction := node.(*ast.FuncDecl)
		return !isFunction
	})
}

func (p *program) isDeprecated(variable *types.Var) bool {
	_, found := p.deprecated.Load(variable.Pos())
	return found
}

func isGetter(method types.Object) bool {
	signature, ok := method.Type().(*types.Signature)
	return ok && signature.Params().Len() == 0 && signature.Results().Len() == 1
}
