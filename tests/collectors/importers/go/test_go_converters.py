"""Which Go functions forget a field. A comment above a function lists what it forgets, and no other forgets any."""

import re

import pytest

from golang import Module
from stored_runs import gaps

CODE = """
    package app

    import (
        "errors"
        "log"

        "google.golang.org/protobuf/proto"

        "example.com/app/pb"
    )

    type Buyer struct{ Name, Email, Phone, City, Fax string }
    type Contact struct{ Phone, City string }
    type Embedding struct {
        Contact
        Name, Email string
    }
    type Order struct {
        ID, GiftNote, Card string
        Voucher            int32
        Labels             map[string]string
        Buyer              Buyer
    }
    type Person interface {
        GetName() string
        Email() string
        Phone() string
        City() string
    }

    // forgets city, City
    func Encode(b Buyer) *pb.Buyer { return &pb.Buyer{Name: b.Name, Email: b.Email, Phone: b.Phone} }

    // forgets city, City
    func Decode(m *pb.Buyer) (b Buyer) {
        b.Name, b.Email, b.Phone = m.GetName(), m.Email, m.Phone
        log.Print(m, m.String())
        return
    }

    // forgets city, city
    func Copy(m *pb.Buyer) *pb.Buyer { return &pb.Buyer{Name: m.Name, Email: m.Email, Phone: m.Phone} }

    // forgets city, city
    func FromArguments(name, email, phone, city string) *pb.Buyer { return &pb.Buyer{Name: name, Email: email, Phone: phone} }

    // forgets city, City
    func FromEmbedding(e Embedding) *pb.Buyer { return &pb.Buyer{Name: e.Name, Email: e.Email, Phone: e.Phone} }

    // forgets city, City
    func FromMethods(p Person) *pb.Buyer { return &pb.Buyer{Name: p.GetName(), Email: p.Email(), Phone: p.Phone()} }

    // forgets city, City
    func OnlyChecksAndLogs(b Buyer) (*pb.Buyer, error) {
        if b.City == "" {
            return nil, errors.New("no city")
        }
        log.Printf("in %s", b.City)
        return &pb.Buyer{Name: b.Name, Email: b.Email, Phone: b.Phone}, nil
    }

    // forgets city, City
    func BesideAnother(b Buyer) []*pb.Buyer {
        return []*pb.Buyer{{Name: b.Name, Email: b.Email, Phone: b.Phone}, whole(b)}
    }

    // forgets voucher, Voucher
    func ForgetsAnArm(o Order) *pb.Order {
        return &pb.Order{Id: o.ID, GiftNote: o.GiftNote, Labels: o.Labels, Buyer: whole(o.Buyer), Payment: &pb.Order_Card{Card: o.Card}}
    }

    func whole(b Buyer) *pb.Buyer { return &pb.Buyer{Name: b.Name, Email: b.Email, Phone: b.Phone, City: b.City} }

    func CopiesTheOneof(m *pb.Order) *pb.Order {
        return &pb.Order{Id: m.Id, Items: m.Items, GiftNote: m.GiftNote, Labels: m.Labels, Buyer: m.Buyer, Payment: m.Payment}
    }

    func UnderAnotherName(b Buyer) *pb.Buyer { return &pb.Buyer{Name: b.Name + b.City, Email: b.Email, Phone: b.Phone} }

    func WithHelper(b Buyer) *pb.Buyer {
        m := &pb.Buyer{Name: b.Name, Email: b.Email, Phone: b.Phone}
        locate(m)
        return m
    }

    func locate(m *pb.Buyer) { m.City = "Oslo" }

    type Locator interface{ Locate(*pb.Buyer) }
    type Atlas struct{}

    func (Atlas) Locate(m *pb.Buyer) { locate(m) }

    func WithInterface(b Buyer, l Locator) *pb.Buyer {
        m := &pb.Buyer{Name: b.Name, Email: b.Email, Phone: b.Phone}
        l.Locate(m)
        return m
    }

    func WithOption(b Buyer, option func(*pb.Buyer)) *pb.Buyer {
        m := &pb.Buyer{Name: b.Name, Email: b.Email, Phone: b.Phone}
        option(m)
        return m
    }

    func forCaller(b Buyer) *pb.Order {
        return &pb.Order{Buyer: &pb.Buyer{Name: b.Name, Email: b.Email, Phone: b.Phone}}
    }

    func Caller(b Buyer) { forCaller(b).Buyer.City = b.City }

    func OnAClone(b Buyer, base *pb.Buyer) *pb.Buyer {
        m := proto.Clone(base).(*pb.Buyer)
        m.Name, m.Email, m.Phone = b.Name, b.Email, b.Phone
        return m
    }

    func OnBytes(b Buyer, data []byte) (*pb.Buyer, error) {
        m := &pb.Buyer{Name: b.Name, Email: b.Email, Phone: b.Phone}
        return m, proto.UnmarshalOptions{Merge: true}.Unmarshal(data, m)
    }

    func InPlace(m *pb.Buyer) { m.Name, m.Email, m.Phone = m.Name+"!", m.Email+"!", m.Phone+"!" }

    func decodeForCaller(m *pb.Buyer) Buyer { return Buyer{Name: m.Name, Email: m.Email, Phone: m.Phone} }

    func DecodingCaller(m *pb.Buyer) Buyer {
        b := decodeForCaller(m)
        b.City = "Oslo"
        return b
    }

    func DecodeWithHelper(m *pb.Buyer) (Buyer, string) {
        return Buyer{Name: m.Name, Email: m.Email, Phone: m.Phone}, cityOf(m)
    }

    func cityOf(m *pb.Buyer) string { return m.City }

    type Old struct {
        Name, Email, Phone string
        // Deprecated: nothing sets it.
        City string
    }

    func FromOld(o Old) *pb.Buyer { return &pb.Buyer{Name: o.Name, Email: o.Email, Phone: o.Phone} }

    // forgets city, City
    func ThroughVariables(b Buyer) *pb.Buyer {
        name, email := b.Name, b.Email
        var phone string
        for _, digit := range b.Phone {
            phone += string(digit)
        }
        return &pb.Buyer{Name: name, Email: email, Phone: phone}
    }

    func Unrelated(b Buyer) (*pb.Buyer, string) {
        return &pb.Buyer{Name: "a", Email: "b", Phone: "c"}, b.Name + b.Email + b.Phone
    }

    func OntoAStoredRecord(m *pb.Buyer, store interface{ Find(any) }) (b Buyer) {
        store.Find(&b)
        b.Name, b.Email, b.Phone = m.Name, m.Email, m.Phone
        return b
    }

    // forgets city, City
    func forMany(b Buyer) *pb.Buyer { return &pb.Buyer{Name: b.Name, Email: b.Email, Phone: b.Phone} }

    func OneOfMany(b Buyer)     { forMany(b).City = "Oslo" }
    func AnotherOfMany(b Buyer) { log.Print(forMany(b)) }
    func ThirdOfMany(b Buyer)   { log.Print(forMany(b), whole(b)) }

    // forgets city, city
    func CopiesIntoAnOrder(m *pb.Buyer, order *pb.Order) { order.Buyer = &pb.Buyer{Name: m.Name, Email: m.Email, Phone: m.Phone} }

    func EmbedsWhole(m *pb.Buyer, c Contact) Embedding { return Embedding{Contact: c, Name: m.Name, Email: m.Email} }
"""


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    module = Module(tmp_path_factory.mktemp("converters"))
    module.write("app.go", CODE)
    module.output = module.cli("audit").stdout
    return module


def test_only_the_forgetful_are_shown(module):
    expected = re.findall(r"// forgets (\w+), (\w+)\s+func (\w+)", CODE)
    shown = [(each["name"].rpartition(".")[2], each["counterpart"], each["function"]) for each in gaps(module)]
    assert sorted(shown) == sorted(expected)
    assert "shop.v1.Buyer.city: not written here, though app.Buyer has City" in module.output


def test_a_converter_is_described(module):
    (found,) = (each for each in module.report()["converters"] if each["function"] == "Encode")
    assert (found["file"], found["operation"], found["counterpart"]) == ("app.go", "write", "app.Buyer")
    assert (found["handles"], found["leaves_out"]) == (["name", "email", "phone"], ["city"])


def test_weaker_signals_are_folded(module):
    folded = {(each["function"], each["name"]) for each in gaps(module, "--all") if each["folded"]}
    assert ("UnderAnotherName", "shop.v1.Buyer.city") in folded


def test_an_audit_knows_nothing_of_what_ran(module):
    report = module.report()
    assert report["run"]["kinds"] == ["audit"]
    assert {each["ran"] for each in report["sites"]} == {each["written"] for each in report["fields"]} == {None}


def test_converters_of_the_opaque_api(tmp_path):
    module = Module(tmp_path, "opaque")
    module.write(
        "app.go",
        """
        package app
        import "example.com/app/pb"
        type Buyer struct{ Name, Email, Phone, City string }
        func (b Buyer) Build() *pb.Buyer { return pb.Buyer_builder{Name: b.Name, Email: b.Email, Phone: b.Phone}.Build() }
        func Set(b *Buyer) *pb.Buyer {
            m := new(pb.Buyer)
            m.SetName(b.Name); m.SetEmail(b.Email); m.SetCity(b.City)
            return m
        }
        func (b *Buyer) Load(m *pb.Buyer) { *b = Buyer{Name: m.GetName(), Phone: m.GetPhone(), City: m.GetCity()} }
        """,
    )
    module.cli("audit")
    found = {each["function"]: each["counterpart"] for each in gaps(module)}
    assert found == {"Buyer.Build": "City", "Set": "Phone", "Buyer.Load": "Email"}
