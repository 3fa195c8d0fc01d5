package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

const (
	write = "write"
	read  = "read"
)

var (
	logsOrFails = regexp.MustCompile(`^(Debug|Info|Warn|Warning|Error|Fatal|Panic|Print|Trace|Log|Wrap)(f|ln|w|S|Context)?$|^WithFields?$`)
	erasers     = []string{"delete", "clear"}
	fillers     = []string{"copy", "maps.Copy", "maps.Insert"}
)

func (w *walker) readLiteral(node *ast.CompositeLit) {
	made := w.info.TypeOf(node)
	if made == nil {
		return
	}
	if pointer, ok := made.Underlying().(*types.Pointer); ok { // as in []*T{{...}}
		made = pointer.Elem()
	}
	fields, ok := made.Underlying().(*types.Struct)
	if !ok {
		return
	}
	w.addType(&w.Makes, made)
	if named := elementOf(made); named != nil && len(node.Elts) == 0 {
		if arm, ok := w.memberOf(named.Obj()); ok { // an empty wrapper still chooses its arm
			w.addUses(arm, use{Operation: write, InLiteral: true}, node, false)
		}
	}
	for at, value := range node.Elts {
		place, variable := value, types.Object(nil)
		if pair, ok := value.(*ast.KeyValueExpr); ok {
			name, _ := pair.Key.(*ast.Ident)
			variable, value = w.info.Uses[name], pair.Value
		} else if at < fields.NumFields() {
			variable = fields.Field(at)
		}
		if variable != nil {
			w.addKept(value)
			w.addWrite(w.memberIn(made, variable), variable, value, use{InLiteral: true}, place)
		}
	}
}

// memberIn returns the message's field that the object stands for, or else that member of the holder's type.
func (w *walker) memberIn(holder types.Type, object types.Object) member {
	key, named := w.describe(holder), elementOf(holder)
	if its, ok := w.memberOf(object); ok || named == nil || isMessage(named) || isBuilder(named) {
		return its
	}
	return member{owner: key, fields: []string{object.Name()}, isOfRecord: true}
}

func (w *walker) readSelector(node *ast.SelectorExpr) {
	selection := w.info.Selections[node]
	if selection == nil {
		return
	}
	object, holder, steps := selection.Obj(), selection.Recv(), selection.Index()
	how := w.accessOf(node)
	// A promoted member is reached through embedded ones, which gogo's messages have too.
	for _, step := range steps[:len(steps)-1] {
		if pointer, ok := holder.Underlying().(*types.Pointer); ok {
			holder = pointer.Elem()
		}
		if fields, ok := holder.Underlying().(*types.Struct); ok {
			w.addAccess(w.memberIn(holder, fields.Field(step)), nil, access{writes: how.writes, reads: how.reads}, node)
			holder = fields.Field(step).Type()
		}
	}
	if selection.Kind() != types.FieldVal {
		holder = selection.Recv()
	}
	its := w.memberIn(holder, object)
	switch name, isSetter := strings.CutPrefix(object.Name(), "Set"); {
	case selection.Kind() == types.FieldVal || its.verb != "" || isGetter(object):
		w.addAccess(its, object, how, node)
	case isSetter && its.fields != nil:
		its.fields = []string{name}
		w.addWrite(its, nil, nil, use{}, node.Sel)
	}
}

// An access is what a statement does with a selector in it.
type access struct {
	writes, reads bool
	mayWrite      bool     // it clears the member, or gives its address away
	value         ast.Expr // that it assigns to the member itself
}

// accessOf takes `order.Buyer.Name = x` for a write of Buyer too: it is fetched only to be changed.
func (w *walker) accessOf(selector *ast.SelectorExpr) access {
	isItself := true
	for at := len(w.stack) - 1; ; at-- {
		node := w.stack[at].(ast.Expr)
		if chosen, ok := node.(*ast.SelectorExpr); ok {
			switch its, _ := w.memberOf(w.info.Uses[chosen.Sel]); {
			case its.verb == "Clear":
				return access{mayWrite: true}
			case its.verb == "Set":
				if called, ok := w.stack[at-1].(*ast.CallExpr); ok && chosen == selector && called.Fun == node && len(called.Args) == 1 {
					return access{writes: true, value: called.Args[0]}
				}
				return access{writes: true}
			}
		}
		switch parent := w.stack[at-1].(type) {
		case *ast.ParenExpr:
			continue
		case *ast.SelectorExpr, *ast.StarExpr:
			isItself = false
			continue
		case *ast.IndexExpr:
			if isItself = false; parent.X == node {
				continue
			}
		case *ast.SliceExpr:
			if isItself = false; parent.X == node {
				continue
			}
		case *ast.CallExpr:
			if _, isAccessor := w.memberOf(w.calleeOf(parent)); isAccessor && parent.Fun == node {
				continue
			}
			if len(parent.Args) > 0 && parent.Args[0] == node {
				return w.accessAsFirstArgument(parent, w.stack[at-2])
			}
		case *ast.UnaryExpr:
			_, isStored := w.stack[at-2].(*ast.KeyValueExpr)
			return access{reads: true, mayWrite: parent.Op == token.AND && !isStored}
		case *ast.IncDecStmt:
			return access{writes: true, reads: true}
		case *ast.RangeStmt:
			return access{writes: parent.X != node, reads: parent.X == node}
		case *ast.AssignStmt:
			if side := slices.Index(parent.Lhs, node); side >= 0 {
				found := access{writes: true, reads: parent.Tok != token.ASSIGN}
				if isItself && len(parent.Lhs) == len(parent.Rhs) {
					found.value = parent.Rhs[side]
				}
				return found
			}
		}
		return access{reads: true}
	}
}

func (w *walker) accessAsFirstArgument(called *ast.CallExpr, parent ast.Node) access {
	name, argument := types.ExprString(called.Fun), types.ExprString(called.Args[0])
	if name != "append" {
		fills, erases := slices.Contains(fillers, name), slices.Contains(erasers, name)
		return access{writes: fills, mayWrite: erases, reads: !fills && !erases}
	}
	// Appending to a list in place does not read it.
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		if side := slices.Index(parent.Rhs, ast.Expr(called)); side >= 0 && side < len(parent.Lhs) {
			if target, ok := parent.Lhs[side].(*ast.SelectorExpr); ok && argument == getterOf(target, "") {
				return access{}
			}
			return access{reads: types.ExprString(parent.Lhs[side]) != argument}
		}
	case *ast.CallExpr:
		if setter, ok := parent.Fun.(*ast.SelectorExpr); ok {
			return access{reads: argument != getterOf(setter, "Set")}
		}
	}
	return access{reads: true}
}

func getterOf(target *ast.SelectorExpr, prefix string) string {
	return types.ExprString(target.X) + ".Get" + strings.TrimPrefix(target.Sel.Name, prefix) + "()"
}

func (w *walker) addAccess(its member, object types.Object, how access, node *ast.SelectorExpr) {
	if how.writes {
		w.addWrite(its, object, how.value, use{}, node.Sel)
	}
	if how.mayWrite {
		w.addUses(its, use{Operation: write, Indirect: true}, node.Sel, false)
	}
	if how.reads && !(its.isOneof && (its.verb == "Has" || its.verb == "Which" || w.isInspected())) {
		found := use{Operation: read, Indirect: its.isOneof, Idle: w.isIdle()}
		w.reads[node] = append(w.reads[node], w.addUses(its, found, node.Sel, false)...)
	}
}

func (w *walker) addWrite(its member, object types.Object, value ast.Expr, found use, place ast.Node) {
	found.Operation, found.Indirect = write, its.isOneof
	if value != nil {
		given := w.info.Types[value]
		if its.isOneof && isLiteral(value) {
			return // the wrapper's literal is the site
		}
		found.Constant, found.Indirect = given.Value != nil, found.Indirect || given.IsNil()
		found.Copy = object != nil && w.mentions(value, its, place)
	}
	var origin ast.Node = value
	if value == nil {
		origin = w.statement()
	}
	for _, at := range w.addUses(its, found, place, false) {
		w.writes[at] = origin
	}
}

func isLiteral(value ast.Expr) bool {
	if address, ok := value.(*ast.UnaryExpr); ok {
		value = address.X
	}
	_, ok := value.(*ast.CompositeLit)
	return ok
}

// mentions returns whether the value takes the same field from another message than the one that is assigned to.
func (w *walker) mentions(value ast.Expr, its member, place ast.Node) (found bool) {
	own := ""
	if target, ok := w.stack[len(w.stack)-1].(*ast.SelectorExpr); ok && target.Sel == place {
		own = types.ExprString(target.X)
	}
	ast.Inspect(value, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			other, ok := w.memberOf(w.info.Uses[selector.Sel])
			found = found || ok && other.owner == its.owner && slices.Equal(other.fields, its.fields) && types.ExprString(selector.X) != own
		}
		return !found
	})
	return found
}

// readArm finds `case *pb.Order_Card:`, `x.(*pb.Order_Card)` and the opaque API's `pb.Order_Card_case`.
func (w *walker) readArm(object types.Object, name *ast.Ident) {
	if named := elementOf(object.Type()); named != nil { // through any alias
		object = named.Obj()
	}
	arm, ok := w.memberOf(object)
	if !ok {
		return
	}
	_, isConstant := object.(*types.Const)
	switch _, parent := w.around(); parent := parent.(type) {
	case *ast.CaseClause:
		w.addUses(arm, use{Operation: read}, name, true)
	case *ast.TypeAssertExpr:
		w.addUses(arm, use{Operation: read}, name, false)
	case *ast.CallExpr:
		if types.ExprString(parent.Fun) == "new" {
			w.addUses(arm, use{Operation: write, InLiteral: true}, name, false)
		}
	case *ast.BinaryExpr:
		if isConstant {
			w.addUses(arm, use{Operation: read}, name, false)
		}
	}
}

// around returns the name in hand with its qualifier, star and type arguments, and the node that holds all that.
func (w *walker) around() (node, parent ast.Node) {
	for at := len(w.stack) - 1; ; at-- {
		node, parent = w.stack[at], w.stack[at-1]
		switch parent := parent.(type) {
		case *ast.StarExpr, *ast.ParenExpr, *ast.IndexListExpr:
			continue
		case *ast.IndexExpr:
			if parent.X == node {
				continue
			}
		case *ast.SelectorExpr:
			if parent.Sel == node {
				continue
			}
		}
		return node, parent
	}
}

func (w *walker) isCalled() bool {
	node, parent := w.around()
	called, ok := parent.(*ast.CallExpr)
	return ok && called.Fun == node
}

// isInspected returns whether the oneof in hand is only asked for its arm, or compared with nil.
func (w *walker) isInspected() bool {
	parent := w.stack[len(w.stack)-2]
	if w.isCalled() {
		parent = w.stack[len(w.stack)-3]
	}
	switch parent.(type) {
	case *ast.TypeAssertExpr, *ast.BinaryExpr:
		return true
	}
	return false
}

// isIdle returns whether the value in hand goes only into a log, an error, or a check that ends in an error.
func (w *walker) isIdle() bool {
	for at := len(w.stack) - 1; at > 0; at-- {
		switch parent := w.stack[at-1].(type) {
		case *ast.CallExpr:
			if callee := w.calleeOf(parent); callee != nil && parent.Fun != w.stack[at] && logsOrFails.MatchString(callee.Name()) {
				return true
			}
		case *ast.IfStmt:
			return w.stack[at] == parent.Cond && parent.Else == nil && len(parent.Body.List) == 1 && w.returnsError(parent.Body.List[0])
		case ast.Stmt:
			return false
		}
	}
	return false
}

func (w *walker) returnsError(statement ast.Stmt) bool {
	returned, ok := statement.(*ast.ReturnStmt)
	return ok && len(returned.Results) > 0 && w.info.TypeOf(returned.Results[len(returned.Results)-1]) == types.Universe.Lookup("error").Type()
}

// addUses returns the indices of the uses that it adds: one for each arm of a oneof.
func (w *walker) addUses(its member, found use, place ast.Node, isArm bool) (added []int) {
	found.isOfMessage = !its.isOfRecord
	found.Type, found.Line, found.evidence = its.owner, w.position(place.Pos())[0], w.evidence(isArm)
	for _, found.Member = range its.fields {
		added, w.Uses = append(added, len(w.Uses)), append(w.Uses, found)
	}
	return added
}
