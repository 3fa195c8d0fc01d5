package main

import (
	"go/ast"
	"go/types"
	"slices"
)

// flows follows values from reads to writes within one function, whatever the order of its statements.
type flows struct {
	reads   map[ast.Node][]int          // the uses that a selector is
	writes  map[int]ast.Node            // the value of each write, or its whole statement
	holding map[types.Object][]ast.Node // all that is assigned to a variable, or to a part of it
}

func newFlows() flows {
	return flows{map[ast.Node][]int{}, map[int]ast.Node{}, map[types.Object][]ast.Node{}}
}

// noteAssigned pairs targets with values. One call may give several targets theirs.
func noteAssigned[T ast.Expr](w *walker, targets []T, values ...ast.Expr) {
	for at := 0; at < len(targets) && len(values) > 0; at++ {
		if variable := w.variableOf(targets[at]); variable != nil {
			w.holding[variable] = append(w.holding[variable], values[min(at, len(values)-1)])
		}
	}
}

func (w *walker) variableOf(target ast.Expr) types.Object {
	switch target := target.(type) {
	case *ast.Ident:
		return w.info.ObjectOf(target)
	case *ast.SelectorExpr:
		return w.variableOf(target.X)
	case *ast.IndexExpr:
		return w.variableOf(target.X)
	case *ast.StarExpr:
		return w.variableOf(target.X)
	}
	return nil
}

// statement returns the innermost one around the node in hand, or that node if there is none.
func (w *walker) statement() ast.Node {
	for _, each := range slices.Backward(w.stack) {
		if _, ok := each.(ast.Stmt); ok {
			return each
		}
	}
	return w.stack[len(w.stack)-1]
}

// addSources leaves out what flows from one record to another, which is most of a program.
func (w *walker) addSources() {
	if !slices.ContainsFunc(w.Uses, func(each use) bool { return each.isOfMessage }) {
		return
	}
	for at, value := range w.writes {
		written, seen := &w.Uses[at], map[types.Object]bool{}
		var visit func(ast.Node) bool
		visit = func(node ast.Node) bool {
			for _, source := range w.reads[node] {
				if written.isOfMessage || w.Uses[source].isOfMessage {
					written.Sources = append(written.Sources, source)
				}
			}
			if name, ok := node.(*ast.Ident); ok && !seen[w.info.Uses[name]] {
				seen[w.info.Uses[name]] = true
				for _, each := range w.holding[w.info.Uses[name]] {
					ast.Inspect(each, visit)
				}
			}
			return true
		}
		ast.Inspect(value, visit)
	}
}
