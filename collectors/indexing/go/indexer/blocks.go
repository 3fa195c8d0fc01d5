package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// An outline is what a profile of the file must agree with.
type outline struct {
	Functions  []extent   `json:"functions,omitempty"`
	Statements []position `json:"statements,omitempty"` // each lies in a block
	Edges      []position `json:"edges,omitempty"`      // where a block may begin or end
	Renumbered bool       `json:"is_renumbered"`        // by //line comments, which a profile follows
}

type extent struct {
	Receiver string   `json:"receiver"`
	Name     string   `json:"name"`
	Start    position `json:"start"`
	End      position `json:"end"`
}

func (p *program) outlineOf(tree *ast.File) *outline {
	found := &outline{}
	addEdges := func(edges ...token.Pos) {
		for _, each := range edges {
			found.Edges = append(found.Edges, p.position(each))
			found.Renumbered = found.Renumbered || p.fset.Position(each) != p.fset.PositionFor(each, false)
		}
	}
	ast.Inspect(tree, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Body == nil || node.Name.Name == "_" { // Go counts neither
				return false
			}
			found.Functions = append(found.Functions, extent{receiverOf(node), node.Name.Name, p.position(node.Pos()), p.position(node.End())})
		case *ast.BlockStmt:
			addEdges(node.Lbrace, node.Lbrace+1, node.End())
		case *ast.CaseClause:
			addEdges(node.Colon + 1)
		case *ast.CommClause:
			addEdges(node.Colon + 1)
		}
		for _, each := range statementsOf(node) {
			addEdges(each.Pos(), each.End(), startOf(each))
			switch unlabeled(each).(type) {
			case *ast.BlockStmt, *ast.EmptyStmt, *ast.CaseClause, *ast.CommClause:
			default:
				found.Statements = append(found.Statements, p.position(startOf(each)))
			}
		}
		return true
	})
	return found
}

func receiverOf(decl *ast.FuncDecl) (name string) {
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		ast.Inspect(decl.Recv.List[0].Type, func(node ast.Node) bool {
			if identifier, ok := node.(*ast.Ident); ok && name == "" {
				name = identifier.Name
			}
			return true
		})
	}
	return name
}

func statementsOf(node ast.Node) []ast.Stmt {
	switch node := node.(type) {
	case *ast.BlockStmt:
		return node.List
	case *ast.CaseClause:
		return node.Body
	case *ast.CommClause:
		return node.Body
	}
	return nil
}

func unlabeled(statement ast.Stmt) ast.Stmt {
	if labeled, ok := statement.(*ast.LabeledStmt); ok {
		return unlabeled(labeled.Stmt)
	}
	return statement
}

// startOf skips labels, since a block may end at one.
func startOf(statement ast.Stmt) token.Pos { return unlabeled(statement).Pos() }

// entryOf returns a place in the first block of a body, a clause or an `else if`.
func entryOf(node ast.Stmt) token.Pos {
	if statements := statementsOf(node); len(statements) > 0 {
		return statements[0].Pos()
	}
	switch node := node.(type) {
	case *ast.BlockStmt:
		return node.Lbrace + 1
	case *ast.CaseClause:
		return node.Colon + 1
	}
	return node.Pos()
}

// evidence goes by the start of the statement, since its block ends at the first function literal in it.
// An arm of a oneof that labels a clause is read when the clause is taken.
func (w *walker) evidence(isArm bool) evidence {
	// Whether the expression was surely evaluated, if the one around it came out true, or false.
	ifTrue, ifFalse := true, true
	var proof token.Pos
	for at := len(w.stack) - 1; at > 0; at-- {
		node, parent, always := w.stack[at], w.stack[at-1], ifTrue && ifFalse
		switch node.(type) {
		case *ast.CaseClause, *ast.CommClause:
			continue
		}
		branch, isIf := parent.(*ast.IfStmt)
		if statement, ok := node.(ast.Stmt); ok && (slices.Contains(statementsOf(parent), statement) || isIf && branch.Else == node) {
			if always {
				proof = startOf(statement)
			}
			return evidence{w.position(startOf(statement)), w.position(proof)}
		}
		wasTrue, wasFalse := ifTrue, ifFalse
		ifTrue, ifFalse = always, always
		switch parent := parent.(type) {
		case *ast.ParenExpr:
			ifTrue, ifFalse = wasTrue, wasFalse
		case *ast.UnaryExpr:
			ifTrue, ifFalse = wasFalse, wasTrue
		case *ast.BinaryExpr:
			if parent.Op == token.LAND {
				ifTrue, ifFalse = wasTrue, always && node == parent.X
			} else if parent.Op == token.LOR {
				ifTrue, ifFalse = always && node == parent.X, wasFalse
			}
		case *ast.IfStmt:
			if node == parent.Cond && wasTrue {
				proof = entryOf(parent.Body)
			} else if node == parent.Cond && wasFalse {
				proof = otherwise(parent, w.stack[at-2])
			}
		case *ast.ForStmt:
			if node == parent.Post {
				ifTrue, ifFalse = false, false
			} else if node == parent.Cond && wasTrue {
				proof = entryOf(parent.Body)
			}
		case *ast.CaseClause:
			clauses := statementsOf(w.stack[at-2])
			number := slices.Index(clauses, ast.Stmt(parent))
			if wasTrue && len(parent.List) == 1 && (number == 0 || !fallsThrough(clauses[number-1])) {
				proof = entryOf(parent)
			}
			if isArm {
				return evidence{w.position(entryOf(parent)), w.position(proof)}
			}
			if node != parent.List[0] || number > 0 {
				ifTrue, ifFalse = false, false // an earlier case may have matched
			}
		}
	}
	return evidence{}
}

// otherwise returns a place that is reached only if the condition was false, or none.
func otherwise(branch *ast.IfStmt, parent ast.Node) token.Pos {
	if branch.Else != nil {
		return entryOf(branch.Else)
	}
	siblings := statementsOf(parent)
	if next := slices.Index(siblings, ast.Stmt(branch)) + 1; next > 0 && next < len(siblings) && leaves(branch.Body) {
		if _, isLabeled := siblings[next].(*ast.LabeledStmt); !isLabeled {
			return siblings[next].Pos()
		}
	}
	return token.NoPos
}

func fallsThrough(clause ast.Stmt) bool {
	return slices.ContainsFunc(statementsOf(clause), func(each ast.Stmt) bool {
		branch, ok := unlabeled(each).(*ast.BranchStmt)
		return ok && branch.Tok == token.FALLTHROUGH
	})
}

func leaves(body *ast.BlockStmt) bool {
	if len(body.List) == 0 {
		return false
	}
	switch last := body.List[len(body.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	case *ast.ExprStmt:
		called, ok := last.X.(*ast.CallExpr)
		return ok && types.ExprString(called.Fun) == "panic"
	}
	return false
}
