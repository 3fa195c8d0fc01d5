package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// generated is a file that a protobuf generator wrote.
type generated struct {
	Path       string     `json:"path"`
	Package    string     `json:"package"`
	Descriptor []byte     `json:"descriptor,omitempty"` // gogo's is gzipped
	Messages   []*message `json:"messages,omitempty"`
}

type message struct {
	Type       string  `json:"type"`
	Registered string  `json:"registered"` // its full name, if the code spells that out
	Fields     []field `json:"fields,omitempty"`
}

type field struct {
	Name       string `json:"name"`
	Tag        string `json:"tag"`
	GoType     string `json:"go_type"`
	Oneof      string `json:"oneof"`
	Deprecated bool   `json:"is_deprecated"`
}

// A member is what a generated name stands for: one field, or all the arms of a oneof.
type member struct {
	owner      string // the key of its type
	fields     []string
	isOneof    bool
	isOfRecord bool
	verb       string // of an accessor
}

var (
	descriptorName = regexp.MustCompile(`^(file_\w+_rawDesc|fileDescriptor\w*)$`)
	accessorName   = regexp.MustCompile(`^(Get|Set|Has|Clear|Which)(.+)$`)
	nameInTag      = regexp.MustCompile(`^\w+,\d+,\w+,.*?\bname=(\w+)`)
)

func (p *program) readGenerated(pkg *types.Package, tree *ast.File, isForTests bool) {
	found := &generated{Path: p.fset.PositionFor(tree.Package, false).Filename, Package: pkg.Path()}
	var declared []*types.Named
	registered := map[string]string{}
	ast.Inspect(tree, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.TypeSpec:
			if object := pkg.Scope().Lookup(node.Name.Name); object != nil && !node.Assign.IsValid() {
				if named, ok := object.Type().(*types.Named); ok {
					declared = append(declared, named)
				}
			}
		case *ast.ValueSpec:
			if len(node.Values) == 1 && descriptorName.MatchString(node.Names[0].Name) {
				found.Descriptor = appendBytes(nil, node.Values[0])
			}
		case *ast.CallExpr: // proto.RegisterType((*Order)(nil), "shop.Order")
			if strings.HasSuffix(types.ExprString(node.Fun), ".RegisterType") && len(node.Args) == 2 {
				registered[types.ExprString(node.Args[0])] = string(appendBytes(nil, node.Args[1]))
			}
		default:
			return true
		}
		return false
	})
	for _, named := range declared {
		if isMessage(named) {
			each := p.readMessage(named, declared)
			each.Registered = registered["(*"+named.Obj().Name()+")(nil)"]
			found.Messages = append(found.Messages, each)
		}
	}
	if !isForTests {
		p.locked(func() {
			p.services = append(p.services, servicesAmong(declared)...)
			if found.Descriptor != nil || found.Messages != nil {
				p.Generated = append(p.Generated, found)
			}
		})
	}
}

// appendBytes evaluates the ways that generators spell bytes: "a" + "b", []byte{1, 2} and string([]byte{1, 2}).
func appendBytes(data []byte, value ast.Expr) []byte {
	ast.Inspect(value, func(node ast.Node) bool {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value)
			data = append(data, text...)
		} else if ok {
			number, _ := strconv.ParseUint(literal.Value, 0, 8)
			data = append(data, byte(number))
		}
		return true
	})
	return data
}

func isMessage(named *types.Named) bool {
	_, isStruct := named.Underlying().(*types.Struct)
	return isStruct && (hasMethod(named, "ProtoMessage") || hasMethod(named, "ProtoReflect"))
}

// isBuilder returns whether the type is one that the opaque API makes a message from.
func isBuilder(named *types.Named) bool {
	name, ok := strings.CutSuffix(named.Obj().Name(), "_builder")
	if built := named.Obj().Pkg().Scope().Lookup(name); ok && built != nil {
		message := elementOf(built.Type())
		return message != nil && isMessage(message)
	}
	return false
}

func hasMethod(named *types.Named, name string) bool {
	for at := range named.NumMethods() {
		if named.Method(at).Name() == name {
			return true
		}
	}
	return false
}

func (p *program) readMessage(named *types.Named, declared []*types.Named) *message {
	found := &message{Type: keyOf(named)}
	byName := spellings{}
	add := func(holder *types.Struct, at int, oneof string) member {
		variable, tag := holder.Field(at), reflect.StructTag(holder.Tag(at)).Get("protobuf")
		its := member{owner: found.Type}
		if match := nameInTag.FindStringSubmatch(tag); match != nil {
			its.fields = match[1:]
			found.Fields = append(found.Fields, field{match[1], tag, types.TypeString(variable.Type(), nil), oneof, p.isDeprecated(variable)})
			p.members.Store(variable, its)
			byName.add(variable, its)
		}
		return its
	}
	fields := named.Underlying().(*types.Struct)
	for at := range fields.NumFields() {
		name := reflect.StructTag(fields.Tag(at)).Get("protobuf_oneof")
		marker, ok := fields.Field(at).Type().(*types.Named)
		if name == "" || !ok {
			add(fields, at, "")
			continue
		}
		oneof := member{owner: found.Type, isOneof: true}
		for _, wrapper := range declared {
			if arm, ok := wrapper.Underlying().(*types.Struct); ok && arm.NumFields() > 0 && hasMethod(wrapper, marker.Obj().Name()) {
				its := add(arm, 0, name)
				oneof.fields = append(oneof.fields, its.fields...)
				p.members.Store(wrapper.Obj(), its)
				if constant := named.Obj().Pkg().Scope().Lookup(named.Obj().Name() + "_" + arm.Field(0).Name() + "_case"); constant != nil {
					p.members.Store(constant, its)
				}
			}
		}
		p.members.Store(fields.Field(at), oneof)
		byName.add(fields.Field(at), oneof)
	}
	p.readAccessors(named, byName)
	return found
}

func (p *program) readAccessors(named *types.Named, byName spellings) {
	for at := range named.NumMethods() {
		if match := accessorName.FindStringSubmatch(named.Method(at).Name()); match != nil {
			// A hand-written method of a message, in another file, may have such a name too.
			isGenerated := p.fset.File(named.Method(at).Pos()) == p.fset.File(named.Obj().Pos())
			if its, ok := byName.find(match[2]); ok && isGenerated {
				its.verb = match[1]
				p.members.Store(named.Method(at), its)
			}
		}
	}
	if builder := named.Obj().Pkg().Scope().Lookup(named.Obj().Name() + "_builder"); builder != nil {
		fields, ok := builder.Type().Underlying().(*types.Struct)
		for at := 0; ok && at < fields.NumFields(); at++ {
			if its, ok := byName.find(fields.Field(at).Name()); ok {
				p.members.Store(fields.Field(at), its)
			}
		}
	}
}

// spellings finds a member by its name in Go. Generators add underscores where names would clash.
type spellings map[string]member

func (s spellings) add(variable *types.Var, its member) {
	name := strings.TrimPrefix(variable.Name(), "xxx_hidden_")
	s[name] = its
	if _, isTaken := s[strings.Trim(name, "_")]; !isTaken {
		s[strings.Trim(name, "_")] = its
	}
}

func (s spellings) find(name string) (member, bool) {
	its, ok := s[name]
	if !ok {
		its, ok = s[strings.Trim(name, "_")]
	}
	return its, ok
}

func (p *program) memberOf(object types.Object) (member, bool) {
	found, _ := p.members.Load(object)
	its, ok := found.(member)
	return its, ok
}
