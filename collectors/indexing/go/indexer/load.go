package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// A program checks dependencies from their source, without the bodies of their functions.
// Export data would be quicker to read, but with a cold cache everything must be compiled to get it.
type program struct {
	fset       *token.FileSet
	sizes      types.Sizes
	deprecated sync.Map // has the position of each struct field that its comment deprecates
	members    sync.Map // from the types.Object of a generated field, accessor, wrapper or constant to its member

	mutex sync.Mutex // guards the rest
	index
	services []service
	handlers []handler
	calls    []clientCall
}

type unit struct {
	*listed
	imports map[string]*unit
	checked *types.Package
	done    chan struct{}
}

func load(asked request) index {
	p := &program{fset: token.NewFileSet(), sizes: types.SizesFor("gc", asked.Arch)}
	p.Records, p.Problems = map[string]record{}, map[string]string{}
	units := map[string]*unit{}
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, each := range asked.Packages {
		u := &unit{listed: each, imports: map[string]*unit{}, done: make(chan struct{})}
		// Waiting only for earlier packages makes an import cycle an error, and not a deadlock.
		for _, path := range each.Imports {
			if imported := units[path]; imported != nil {
				u.imports[path] = imported
			}
		}
		units[each.ImportPath] = u
		go func() {
			for _, imported := range u.imports {
				<-imported.done
			}
			cores <- struct{}{}
			p.read(u)
			<-cores
			close(u.done)
		}()
	}
	for _, u := range units {
		<-u.done
	}
	p.matchRpcs()
	return p.index
}

func (u *unit) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if mapped, ok := u.ImportMap[path]; ok {
		path = mapped
	}
	if imported := u.imports[path]; imported != nil && imported.checked != nil && len(imported.Files) > 0 {
		return imported.checked, nil
	}
	return nil, errors.New("it is missing, or in an import cycle")
}

func (p *program) read(u *unit) {
	// One package must not cost all the others. It is reported, so that no gate passes without it.
	defer func() {
		if cause := recover(); cause != nil {
			p.noteProblem(u, fmt.Errorf("protocov's indexer failed, which is a bug if the package does compile: %v", cause))
		}
	}()
	path, _, isForTests := strings.Cut(u.ImportPath, " ")
	trees, files := p.parse(u)
	info := &types.Info{}
	if len(u.Indexed) > 0 {
		info.Types, info.Selections = map[ast.Expr]types.TypeAndValue{}, map[*ast.SelectorExpr]*types.Selection{}
		info.Defs, info.Uses = map[*ast.Ident]types.Object{}, map[*ast.Ident]types.Object{}
	}
	config := types.Config{
		Importer:         u,
		Sizes:            p.sizes,
		FakeImportC:      true, // running cgo would take a C compiler and the libraries' headers
		IgnoreFuncBodies: len(u.Indexed) == 0,
		Error:            func(err error) { p.noteTypeError(u, files, err.(types.Error)) },
	}
	u.checked, _ = config.Check(path, p.fset, trees, info)
	for at, tree := range trees {
		if files[at].Generated {
			p.readGenerated(u.checked, tree, isForTests)
		}
	}
	for at, tree := range trees {
		if f := files[at]; slices.Contains(u.Indexed, filepath.Base(f.Path)) {
			if !f.Generated {
				f.Functions = p.functionsOf(tree, u.checked, info)
			}
			p.locked(func() { p.Files = append(p.Files, f) })
		}
	}
}

func (p *program) parse(u *unit) (trees []*ast.File, files []*file) {
	for _, name := range u.Files {
		path := filepath.Join(u.Dir, name)
		tree, err := parser.ParseFile(p.fset, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			p.noteProblem(u, err)
		}
		if tree == nil || tree.Name.Name == "" {
			continue
		}
		// Early generators wrote another header than the standard one.
		f := &file{Path: path, Package: u.ImportPath, Generated: ast.IsGenerated(tree) || strings.HasSuffix(name, ".pb.go")}
		if err == nil && slices.Contains(u.Outlined, name) {
			f.Outline = p.outlineOf(tree)
		}
		if f.Generated || !slices.Contains(u.Indexed, name) {
			dropBodies(tree, f.Generated)
		}
		p.noteDeprecated(tree)
		trees, files = append(trees, tree), append(files, f)
	}
	return trees, files
}

// dropBodies saves the time to check them. Generated code registers its messages' names in `init`.
func dropBodies(tree *ast.File, keepsInit bool) {
	for _, each := range tree.Decls {
		if decl, ok := each.(*ast.FuncDecl); ok && !(keepsInit && decl.Name.Name == "init") {
			decl.Body = nil
		}
	}
}

// noteTypeError passes over the errors that come of dropping bodies, and of knowing no types of C.
func (p *program) noteTypeError(u *unit, files []*file, err types.Error) {
	path := p.fset.PositionFor(err.Pos, false).Filename
	isGenerated := slices.ContainsFunc(files, func(f *file) bool { return f.Path == path && f.Generated })
	lacksBodies := isGenerated && (err.Soft || strings.Contains(err.Msg, "function body") || strings.Contains(err.Msg, "have a body"))
	followsFromC := strings.Contains(err.Msg, "invalid type") || strings.Contains(err.Msg, "invalid operand")
	if slices.Contains(u.Indexed, filepath.Base(path)) && !lacksBodies && !followsFromC {
		p.noteProblem(u, err)
	}
}

func (p *program) noteProblem(u *unit, err error) {
	p.locked(func() {
		if p.Problems[u.ImportPath] == "" {
			p.Problems[u.ImportPath] = err.Error()
		}
	})
}

func (p *program) locked(change func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	change()
}

// position ignores //line comments, so that it is a place in the file that was read.
func (p *program) position(pos token.Pos) position {
	at := p.fset.PositionFor(pos, false)
	return position{at.Line, at.Column}
}
