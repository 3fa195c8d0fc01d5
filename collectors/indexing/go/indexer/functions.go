package main

import (
	"go/ast"
	"go/types"
	"slices"
)

// A walker reads one function.
type walker struct {
	*program
	*function
	flows
	info       *types.Info
	parameters map[types.Object]bool
	stack      []ast.Node // from the declaration down to the node in hand
}

func (p *program) functionsOf(tree *ast.File, pkg *types.Package, info *types.Info) (found []*function) {
	start := func(name *ast.Ident, node ast.Node) *walker {
		f := &function{Key: pkg.Path() + "." + name.Name, Name: name.Name, Line: p.position(node.Pos())[0]}
		found = append(found, f)
		return &walker{program: p, function: f, flows: newFlows(), info: info, parameters: map[types.Object]bool{}}
	}
	ast.Inspect(tree, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if declared, ok := info.Defs[node.Name].(*types.Func); ok && node.Body != nil {
				start(node.Name, node).readFunction(node, declared)
			}
		case *ast.ValueSpec:
			if len(node.Values) > 0 {
				start(node.Names[0], node).walk(node)
			}
		default:
			return true
		}
		return false
	})
	return found
}

func (w *walker) readFunction(decl *ast.FuncDecl, declared *types.Func) {
	signature := declared.Type().(*types.Signature)
	w.Key, w.entry = declared.FullName(), w.position(entryOf(decl.Body))
	if signature.Recv() != nil {
		w.Name = receiverOf(decl) + "." + w.Name
		w.locked(func() { w.handlers = append(w.handlers, handler{w.function, declared}) })
	}
	for at := range signature.Params().Len() {
		if each := signature.Params().At(at); each.Name() != "" && each.Name() != "_" {
			w.parameters[each] = true
			w.Arguments = append(w.Arguments, each.Name())
		}
	}
	for at := range signature.Results().Len() {
		if each := signature.Results().At(at); each.Name() != "" {
			w.addZero(each.Type())
		}
	}
	w.walk(decl)
}

func (w *walker) walk(declaration ast.Node) {
	ast.Inspect(declaration, w.visit)
	w.addSources()
}

func (w *walker) visit(node ast.Node) bool {
	if node == nil {
		w.stack = w.stack[:len(w.stack)-1]
		return true
	}
	w.stack = append(w.stack, node)
	switch node := node.(type) {
	case *ast.CompositeLit:
		w.readLiteral(node)
	case *ast.SelectorExpr:
		w.readSelector(node)
	case *ast.Ident:
		w.readName(node)
	case *ast.CallExpr:
		w.readCall(node)
	case *ast.RangeStmt:
		noteAssigned(w, []ast.Expr{node.Key, node.Value}, node.X)
	case *ast.ValueSpec:
		noteAssigned(w, node.Names, node.Values...)
		if len(node.Values) == 0 {
			w.addZero(w.info.TypeOf(node.Type))
		}
	case *ast.TypeAssertExpr:
		if node.Type != nil {
			w.addType(&w.Copies, w.info.TypeOf(node.Type))
		}
	case *ast.AssignStmt:
		w.readAssignment(node)
	}
	return true
}

func (w *walker) readAssignment(node *ast.AssignStmt) {
	noteAssigned(w, node.Lhs, node.Rhs...)
	for at, value := range node.Rhs {
		if _, ok := ast.Unparen(value).(*ast.StarExpr); ok {
			w.addType(&w.Copies, w.info.TypeOf(value))
		}
		if _, ok := node.Lhs[min(at, len(node.Lhs)-1)].(*ast.SelectorExpr); ok {
			w.addKept(value)
		}
	}
}

func (w *walker) readName(name *ast.Ident) {
	object := w.info.Uses[name]
	switch object := object.(type) {
	case *types.Var:
		if w.parameters[object] && !slices.Contains(w.Used, name.Name) && !w.isIdle() {
			w.Used = append(w.Used, name.Name)
		}
	case *types.TypeName, *types.Const:
		w.readArm(object, name)
	case *types.Func:
		// A function that is handed to another, such as a generic Map, is called on this one's behalf.
		if _, isAccessor := w.memberOf(object); !isAccessor && !w.isCalled() {
			signature := object.Type().(*types.Signature)
			found := call{Callee: calleeKey(object)}
			w.addType(&found.Passed, signature.Params())
			w.addType(&found.Received, signature.Results())
			w.addCall(found)
		}
	}
}

func (w *walker) readCall(node *ast.CallExpr) {
	callee := w.calleeOf(node)
	if builtin, ok := callee.(*types.Builtin); ok {
		if builtin.Name() == "new" {
			w.addType(&w.Makes, w.info.TypeOf(node))
		}
		return
	}
	if w.info.Types[node.Fun].IsType() {
		w.addType(&w.Copies, w.info.TypeOf(node))
		return
	}
	its, isAccessor := w.memberOf(callee)
	if isAccessor && its.verb == "Set" && len(node.Args) == 1 {
		w.addKept(node.Args[0])
	}
	if w.info.TypeOf(node.Fun) == nil || isAccessor {
		return
	}
	signature, ok := w.info.TypeOf(node.Fun).Underlying().(*types.Signature)
	if !ok {
		return
	}
	var found call
	if declared, ok := callee.(*types.Func); ok {
		found.Callee = calleeKey(declared)
		if selector, ok := ast.Unparen(node.Fun).(*ast.SelectorExpr); ok && w.info.Selections[selector] != nil {
			w.addType(&found.Passed, w.info.TypeOf(selector.X))
			if takesCallOptions(declared) {
				each := clientCall{handler{w.function, declared}, w.evidence(false)}
				w.locked(func() { w.calls = append(w.calls, each) })
			}
		}
	}
	for at, argument := range node.Args {
		if takesAny(signature, at) {
			w.addType(&found.Untyped, w.info.TypeOf(argument))
		} else {
			w.addType(&found.Passed, w.info.TypeOf(argument))
		}
	}
	w.addType(&found.Received, signature.Results())
	w.addCall(found)
}

func (w *walker) calleeOf(node *ast.CallExpr) types.Object {
	for callee := node.Fun; ; {
		switch each := ast.Unparen(callee).(type) {
		case *ast.IndexExpr:
			callee = each.X
		case *ast.IndexListExpr:
			callee = each.X
		case *ast.SelectorExpr:
			return w.info.Uses[each.Sel]
		case *ast.Ident:
			return w.info.Uses[each]
		default:
			return nil
		}
	}
}

func calleeKey(callee *types.Func) string {
	if receiver := callee.Type().(*types.Signature).Recv(); receiver != nil && types.IsInterface(receiver.Type()) {
		return "." + callee.Name()
	}
	return callee.Origin().FullName()
}

func takesAny(signature *types.Signature, at int) bool {
	last := signature.Params().Len() - 1
	if last < 0 {
		return false
	}
	taken := signature.Params().At(min(at, last)).Type()
	if list, ok := taken.(*types.Slice); ok && signature.Variadic() && at >= last {
		taken = list.Elem()
	}
	methods, ok := taken.Underlying().(*types.Interface)
	return ok && methods.Empty()
}

func (w *walker) addCall(found call) {
	if len(found.Passed)+len(found.Untyped)+len(found.Received) > 0 {
		w.Calls = append(w.Calls, found)
	}
}

func (w *walker) addType(keys *[]string, t types.Type) {
	if several, ok := t.(*types.Tuple); ok {
		for at := range several.Len() {
			w.addType(keys, several.At(at).Type())
		}
	} else if key := w.describe(t); key != "" && !slices.Contains(*keys, key) {
		*keys = append(*keys, key)
	}
}

func (w *walker) addZero(t types.Type) {
	if t != nil {
		if _, isStruct := t.Underlying().(*types.Struct); isStruct {
			w.addType(&w.Makes, t)
		}
	}
}

func (w *walker) addKept(value ast.Expr) {
	w.addType(&w.Keeps, w.info.TypeOf(value))
}
