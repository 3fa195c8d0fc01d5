// The indexer type-checks Go packages and reports what their functions do with protobuf messages.
// It runs none of their code, and judges nothing: the rules are in Python.
//
// It reads a request as JSON from standard input, and writes an index as JSON to standard output.
// index.py declares the same types.
package main

import (
	"encoding/json"
	"fmt"
	"os"
)

type request struct {
	Arch     string
	Packages []*listed // each after those that it imports
}

// listed is a package as `go list` has it, with what is wanted of it.
type listed struct {
	ImportPath string // with " [p.test]" after it, if it is compiled for the tests of p
	Dir        string
	Files      []string
	Imports    []string
	ImportMap  map[string]string
	Indexed    []string // the files whose functions are wanted
	Outlined   []string // the files whose statements are wanted, to compare with a profile
}

type index struct {
	Files     []*file           `json:"files"`
	Generated []*generated      `json:"generated"`
	Records   map[string]record `json:"records"`
	Stubs     []stub            `json:"stubs"`
	Problems  map[string]string `json:"problems"` // the first error of each package, by its import path
}

// A position is a line and a column in bytes, as in a cover profile. The zero value is nowhere.
type position [2]int

type file struct {
	Path      string      `json:"path"`
	Package   string      `json:"package"`
	Generated bool        `json:"is_generated"`
	Functions []*function `json:"functions,omitempty"`
	Outline   *outline    `json:"outline,omitempty"`
}

// A function is a declared one with the literals inside it, or the value of a package's variable.
type function struct {
	Key       string   `json:"key"` // as calls name it
	Name      string   `json:"name"`
	Line      int      `json:"line"`
	Uses      []use    `json:"uses,omitempty"`
	Calls     []call   `json:"calls,omitempty"`
	Rpcs      []rpcUse `json:"rpcs,omitempty"`
	Makes     []string `json:"makes,omitempty"`     // types, from a literal or from zero
	Copies    []string `json:"copies,omitempty"`    // types that it gets whole, through `*p` or an assertion
	Keeps     []string `json:"keeps,omitempty"`     // types that it stores whole in something else
	Arguments []string `json:"arguments,omitempty"` // the names of its parameters
	Used      []string `json:"used,omitempty"`      // those that it does more with than check or log

	entry position
}

// evidence says which blocks of a profile tell whether an expression was evaluated.
type evidence struct {
	Needs position `json:"needs"` // it was not, unless this ran; nowhere for the value of a package's variable
	Proof position `json:"proof"` // it was, if this ran
}

// A use writes or reads a field of a message, or a member of any other type.
type use struct {
	Type      string `json:"type"`
	Member    string `json:"member"`
	Operation string `json:"operation"`
	Line      int    `json:"line"`
	evidence
	InLiteral bool  `json:"in_literal,omitempty"`
	Constant  bool  `json:"is_constant,omitempty"`
	Copy      bool  `json:"is_copy,omitempty"`     // the value is the same field of another such message
	Indirect  bool  `json:"is_indirect,omitempty"` // through its address or its oneof, or it is only cleared
	Idle      bool  `json:"is_idle,omitempty"`     // the value is only checked or logged
	Sources   []int `json:"sources,omitempty"`     // the function's reads that a write's value may come from

	isOfMessage bool
}

type call struct {
	Callee   string   `json:"callee"` // a function's key, ".Name" through an interface, or "" through a variable
	Passed   []string `json:"passed,omitempty"`
	Untyped  []string `json:"untyped,omitempty"` // passed as `any`
	Received []string `json:"received,omitempty"`
}

func main() {
	var asked request
	err := json.NewDecoder(os.Stdin).Decode(&asked)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(load(asked))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
