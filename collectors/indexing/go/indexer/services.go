package main

import (
	"go/types"
	"strings"
)

// A stub is one side of a service, as protoc-gen-go-grpc and its forerunners declare it.
type stub struct {
	Package string `json:"package"`
	Service string `json:"service"`
	Fact    string `json:"fact"` // "called" for the client, and "handled" for the server
}

type rpcUse struct {
	stub
	Method string `json:"method"`
	evidence
}

type service struct {
	stub
	methods *types.Interface
}

type handler struct {
	function *function
	method   *types.Func
}

type clientCall struct {
	handler
	evidence
}

func servicesAmong(declared []*types.Named) (found []service) {
	for _, named := range declared {
		methods, ok := named.Underlying().(*types.Interface)
		if !ok || methods.NumMethods() == 0 {
			continue
		}
		pkg := named.Obj().Pkg()
		if name, ok := strings.CutSuffix(named.Obj().Name(), "Client"); ok && takesCallOptions(methods.Method(0)) {
			found = append(found, service{stub{pkg.Path(), name, "called"}, methods})
		}
		if name, ok := strings.CutSuffix(named.Obj().Name(), "Server"); ok && pkg.Scope().Lookup("Register"+name+"Server") != nil {
			found = append(found, service{stub{pkg.Path(), name, "handled"}, methods})
		}
	}
	return found
}

func takesCallOptions(method *types.Func) bool {
	signature := method.Type().(*types.Signature)
	if !signature.Variadic() {
		return false
	}
	option := elementOf(signature.Params().At(signature.Params().Len() - 1).Type())
	return option != nil && option.Obj().Name() == "CallOption" && option.Obj().Pkg().Name() == "grpc"
}

// matchRpcs waits until all packages are read, since a type need not import the interface that it implements.
func (p *program) matchRpcs() {
	byMethod := map[string][]service{}
	for _, each := range p.services {
		p.Stubs = append(p.Stubs, each.stub)
		for at := range each.methods.NumMethods() {
			name := each.Fact + each.methods.Method(at).Name()
			byMethod[name] = append(byMethod[name], each)
		}
	}
	for _, each := range p.handlers {
		receiver := elementOf(each.method.Type().(*types.Signature).Recv().Type())
		for _, its := range byMethod["handled"+each.method.Name()] {
			if receiver != nil && types.Implements(types.NewPointer(receiver), its.methods) {
				entry := each.function.entry
				each.function.Rpcs = append(each.function.Rpcs, rpcUse{its.stub, each.method.Name(), evidence{entry, entry}})
			}
		}
	}
	for _, each := range p.calls {
		called := servicesCalled(each.method, byMethod["called"+each.method.Name()])
		if len(called) > 1 {
			each.Proof = position{}
		}
		for _, its := range called {
			each.function.Rpcs = append(each.function.Rpcs, rpcUse{its.stub, each.method.Name(), each.evidence})
		}
	}
}

// servicesCalled goes by the method's signature if it is of the project's own, narrower interface.
func servicesCalled(method *types.Func, candidates []service) (found []service) {
	receiver := method.Type().(*types.Signature).Recv().Type()
	for _, each := range candidates {
		if named := elementOf(receiver); named != nil && keyOf(named) == each.Package+"."+each.Service+"Client" {
			return []service{each}
		}
		declared, _, _ := types.LookupFieldOrMethod(each.methods, false, method.Pkg(), method.Name())
		if types.IsInterface(receiver) && declared != nil && types.Identical(declared.Type(), method.Type()) {
			found = append(found, each)
		}
	}
	return found
}
