"""A field is allowed for only if other code fills it into the very message, or record, that the converter makes."""

import pytest

from stored_runs import gaps

SCHEMA = """syntax = "proto3"; package shop; import "google/protobuf/field_mask.proto";
message Spot { string street = 1; string city = 2; string zip = 3; string country = 4; }
message User { string name = 1; Spot home = 2; repeated Spot visits = 3; }
message Node { string a = 1; string b = 2; string c = 3; Node left = 4; string country = 5; }
message Update { Spot spot = 1; google.protobuf.FieldMask mask = 2; }
service Guide { rpc Visit(Spot) returns (User); }
"""
PREAMBLE = """
import asyncio, dataclasses, functools
import shop_pb2 as pb

@dataclasses.dataclass
class Place:
    street: str; city: str; zip: str; country: str = ""
@dataclasses.dataclass
class Tree:
    a: str; b: str; c: str; left: "Tree"; country: str = ""
"""
MADE = "pb.Spot(street=it.street, city=it.city, zip=it.zip)"
WRITE = f"def convert(it: Place): return {MADE}\n"
METHOD = f"class Own(Place):\n    def convert(it): return {MADE}\n"
READ = "def convert(it: pb.Spot): return Place(it.street, it.city, it.zip)\n"
RAW = "@dataclasses.dataclass\nclass Raw(Place):\n    proto: object = None\n"
BUILD = "def convert(street, city, country=None):\n    {}\n    return pb.Spot(street=street, city=city)"
KEYS = "{'street': it.street, 'city': it.city, 'zip': it.zip}"
STORE = "it.street, it.city, it.zip = given.street, given.city, given.zip"
SERVICE = "class Service:\n    def save(self, street, city, zip, country=''): ...\n"

FORGOTTEN = {
    "copied_into_a_parent": WRITE + "def use(user: pb.User, it): user.home.CopyFrom(convert(it))",
    "merged_into_a_parent": WRITE + "def use(user: pb.User, it): user.home.MergeFrom(convert(it))",
    "parsed_again": WRITE + "def use(it): return pb.Spot.FromString(convert(it).SerializeToString())",
    "beside_a_whole_one": WRITE + "def use(it): return [convert(it)], pb.Spot(country=it.country)",
    "beside_a_key": WRITE + "def use(it): print({'country': it.country}, convert(it))",
    "after_the_record_changes": WRITE + "def use(it):\n    it.country = 'c'\n    return convert(it)",
    "only_read_afterwards": WRITE + "def use(it, row):\n    spot = convert(it)\n    row.country = spot.country",
    "a_namesake_is_filled": METHOD + "def use(it):\n    other = it.convert()\n    other.country = other.owner = 'c'",
    "copied_inline": f"def convert(it: Place, user: pb.User): user.home.CopyFrom({MADE})",
    "copied_into_its_argument": f"def convert(it: Place, into: pb.Spot): into.CopyFrom({MADE})",
    "from_a_dict": f"def convert(it: Place):\n    keywords = {KEYS}\n    return pb.Spot(**keywords)",
    "from_names": "def convert(it: Place): return pb.Spot(**{e: getattr(it, e) for e in ('street', 'city', 'zip')})",
    "in_a_loop": "def convert(it: Place, into: pb.Spot):\n"
    "    for name in ['street', 'city', 'zip']: setattr(into, name, getattr(it, name))",
    "to_a_dict": f"def convert(it: pb.Spot):\n    keywords = {KEYS}\n    return Place(**keywords)",
    "validated": f"def convert(it: pb.Spot): return Place.model_validate({KEYS})",
    "replaced": "def convert(old: Place, it: pb.Spot):\n"
    "    return dataclasses.replace(old, street=it.street, city=it.city, zip=it.zip)",
    "unpacked": "def convert(box):\n    it = pb.Spot()\n    box.Unpack(it)\n    return Place(it.street, it.city, it.zip)",
    "beside_the_message_itself": RAW + "def convert(it: pb.Spot): return Raw(it.street, it.city, it.zip, proto=it)",
    "through_a_factory": "def convert(it: pb.Spot): return construct(Place, street=it.street, city=it.city, zip=it.zip)",
    "an_argument_beside_a_record": f"def convert(it: Short, country): return {MADE}\n"
    "class Short:\n    street: str; city: str; zip: str",
    "an_argument_among_renamed_ones": "def convert(road, town, country): return pb.Spot(street=road, city=town)",
    "sent_to_a_namesake": f"def convert(it: Place, stub): stub.Visit({MADE})\n"
    "def Visit(request, row): row.country = request.country",
    "only_logged_by_a_caller": READ + "def use(it: pb.Spot):\n    print(it.country)\n    return convert(it)",
    "handed_to_a_function": "def save(street, city, zip, country=''): ...\n"
    "def convert(it: pb.Spot): save(it.street, it.city, zip=it.zip)",
    "typed_by_its_caller": READ.replace(": pb.Spot", "") + "def use(user: pb.User): return convert(user.home)",
    "typed_by_its_dispatcher": "@functools.singledispatch\ndef read(it): ...\n@read.register(pb.Spot)\n"
    + READ.replace(": pb.Spot", ""),
    "typed_by_its_base": "class Base:\n    def convert(self, it: pb.Spot): ...\nclass Reader(Base):\n    "
    + READ.replace("it: pb.Spot", "self, it"),
    "typed_by_its_reverse": "def to_convert(it): return pb.Spot(zip=it)\n"
    + READ.replace("convert(it: pb.Spot", "from_convert(it"),
    "an_argument_that_must_be_given": "def convert(street, city, country):\n    if not country: raise ValueError\n"
    "    return pb.Spot(street=street, city=city)",
    "from_a_namedtuple": "Row = namedtuple('Row', 'street, city zip country')\n" + WRITE.replace("Place", "Row"),
    "to_a_namedtuples_subclass": "class Row(collections.namedtuple('Row', ['street', 'city', 'zip', 'country'])): ...\n"
    + READ.replace("Place", "Row"),
    "to_a_called_named_tuple": "Row = NamedTuple('Row', [('street', str), ('city', str), ('zip', str), ('country', str)])\n"
    + READ.replace("Place", "Row"),
    "to_an_orm": "def convert(it: pb.Spot): Place.objects.create(street=it.street, city=it.city, zip=it.zip)",
    "copied_by_names": "def convert(it: pb.Spot, into: pb.Spot):\n"
    "    for name in ['street', 'city', 'zip']: setattr(into, name, getattr(it, name))",
    "copied_between_parents": "def convert(it: pb.User, into: pb.User):\n"
    "    into.home.street, into.home.city, into.home.zip = it.home.street, it.home.city, it.home.zip",
    "written_from_its_neighbour": WRITE.replace("zip)", "zip, country=it.city)"),
    "read_from_its_neighbour": READ.replace("zip)", "zip, it.city)"),
    "written_to_its_neighbour": f"def convert(it: Place):\n    spot = {MADE}\n    if it.country: spot.city = it.country",
    "pasted_with_its_default": WRITE.replace("it.zip)", "it.zip or '', country=it.zip or '')"),
    "pasted_from_an_argument": "def convert(street, city, country): return pb.Spot(street=street, city=city, country=city)",
    "only_logged_if_set": READ.replace(
        ": return", ":\n    if it.country: log.info('in', extra={'c': it.country})\n    return"
    ),
    "only_validated": READ.replace(": return", ":\n    if len(it.country) > 2: raise ValueError\n    return"),
    "left_in_a_variable": READ.replace(": return", ":\n    country = it.country\n    return"),
    "only_logged": READ.replace(": return", ":\n    log.debug('in %s', it.country)\n    return"),
    "handed_to_a_callback_that_only_reads": f"def convert(it: Place, send): send({MADE})\ndef post(spot): print(spot.country)",
    "recursive_writer": "def convert(it: Tree):\n    node = pb.Node(a=it.a, b=it.b, c=it.c)\n"
    "    node.left.CopyFrom(convert(it.left))\n    return node",
    "recursive_reader": "def convert(it: pb.Node): return Tree(it.a, it.b, it.c, other(it.left))\n"
    "def other(it: pb.Node): return it.country",
    "looked_up_by_a_caller": READ + "def use(many: list[pb.Spot], key):\n"
    "    return [convert(it) for it in many if it.country == key]",
    "among_renamed_members": "class Row:\n    road: str; town: str; code: str; country: str\n"
    "def convert(it: Row): return pb.Spot(street=it.road, city=it.town, zip=it.code)",
    "read_among_renamed_members": "class Row:\n    road: str; town: str; code: str; country: str\n"
    "def convert(it: pb.Spot): return Row(it.street, town=it.city.title(), code=it.zip)",
    "an_argument_beside_one_of_its_name": "def convert(one, b, country): return pb.Node(a=one, b=b)",
    "of_a_second_record": "class Area:\n    a: str; b: str; country: str\nclass Pair:\n    a: str; c: str; left: str\n"
    "def convert(it: Area, two: Pair): return pb.Node(a=two.a or it.a, b=it.b, c=two.c, left=two.left)",
    "a_keyword_of_its_call": f"def convert(it: Place, **more): return {MADE}\n"
    "def use(it, country):\n    check(country)\n    convert(it, country=country)\n    pb.Spot(country=country)",
    "handed_to_a_maker": WRITE + "def use(it): return like(convert(it))\n"
    "def like(spot): return pb.Spot(country=spot.city[:2])",
    "its_namesakes_write_it": METHOD
    + "".join(f"class C{at}:\n    def convert(it): return pb.Spot(country=it.country)\n" for at in range(2))
    + "def use(it):\n    it.convert().country = 'c'",
    "checked_before_an_abort": READ.replace("Spot): return", "Spot, context):\n    {}\n    return").format(
        "if not it.country: context.abort(3, 'no country')"
    ),
    "checked_before_a_status": READ.replace("Spot): return", "Spot, context):\n    {}\n    return").format(
        "if not it.country:\n        context.set_code(3)\n        return None"
    ),
    "checked_if_set": READ.replace(
        ": return", ":\n    if it.country and not it.country.isupper():\n        raise ValueError\n    return"
    ),
    "an_argument_outside_its_mask": "def convert(city, zip, country):\n"
    "    return pb.Update(spot=pb.Spot(city=city, zip=zip), mask={'paths': ['city', 'zip']})",
    "checked_by_a_validator": READ.replace(": return", ":\n    check(it)\n    return")
    + "def check(spot):\n    if len(spot.country) > 2: raise ValueError",
    "stored_before_an_answer": f"def convert(given: pb.Spot, db):\n    it = db.find()\n    {STORE}\n"
    f"    return {MADE.replace('zip)', 'zip, country=it.country)')}",
    "stored_and_not_answered": f"def convert(given: pb.Spot, session):\n    it = session.get(Place, 1)\n    {STORE}\n"
    f"    it.country = given.country\n    return {MADE}",
    "of_a_managers_row": f"def convert(key):\n    it = Place.objects.get(pk=key)\n    return it.pk, {MADE}",
    "of_a_callers_record": f"def convert(it): return it.other(), {MADE}\ndef use(it: Place): convert(it)",
    "to_a_default_service": SERVICE + "def convert(it: pb.Spot, given=None):\n"
    "    (given or Service()).save(it.street, it.city, it.zip)",
    "to_another_thread": SERVICE + "async def convert(it: pb.Spot, service: Service):\n"
    "    await asyncio.to_thread(service.save, it.street, it.city, zip=it.zip)",
    "from_a_filtered_dict": f"def convert(it: Place):\n    keys = {KEYS}\n"
    "    return pb.Spot(**{key: value for key, value in keys.items() if value is not None})",
    "through_a_filter": "def given(**keys): return {k: v for k, v in keys.items() if v}\n"
    "def convert(it: Place): return pb.Spot(**given(street=it.street, city=it.city, zip=it.zip))",
    "named_by_its_mask": f"def convert(it): return pb.Update(spot={MADE}, mask={{'paths': ['city', 'zip', 'country']}})",
    "pasted_with_a_method": WRITE.replace("zip)", "zip, country=it.city.strip())"),
    "pasted_in_a_call": WRITE.replace("zip)", "zip, country=str(it.city) or '')"),
}
FILL = "\n    spot.country = 'c'"
ALLOWED = {
    "on_an_untyped_object": METHOD + "def use(it):\n    spot = it.convert()" + FILL,
    "through_super": METHOD + "class Sub(Own):\n  def convert(it):\n    spot = super().convert()" + FILL,
    "of_a_property": f"class Own(Place):\n    @property\n    def convert(it): return {MADE}\n"
    "def use(it: Own):\n    spot = it.convert" + FILL,
    "in_a_tuple": f"def convert(it: Place): return {MADE}, 3\ndef use(it):\n    spot, _ = convert(it)" + FILL,
    "mapped": WRITE + "def use(many):\n  for spot in map(convert, many):" + FILL,
    "awaited": f"async {WRITE}async def use(it):\n    spot = await asyncio.wait_for(convert(it), 1)" + FILL,
    "from_a_table": WRITE + "TABLE = {Place: convert}\ndef use(it):\n    spot = TABLE[type(it)](it)" + FILL,
    "dispatched": "@functools.singledispatch\ndef write(it): ...\n"
    f"@write.register\n{WRITE}def use(it):\n    spot = write(it)" + FILL,
    "decorated": f"def stamped(inner):\n  def outer(it):\n    spot = inner(it){FILL}\n@stamped\n{WRITE}",
    "behind_a_wrapper": WRITE + "def wrap(it): return convert(it)\ndef use(it):\n    spot = wrap(it)" + FILL,
    "after_a_copy": WRITE
    + "def use(user: pb.User, it):\n    user.home.CopyFrom(convert(it))\n    spot = user.home"
    + FILL,
    "as_a_keyword": WRITE + "def use(it):\n    spot = pb.User(home=convert(it)).home" + FILL,
    "in_a_list": WRITE + "def use(user, it):\n    user.visits.append(convert(it))\n    spot = user.visits[-1]" + FILL,
    "inside_the_result": f"def convert(it: Place): return pb.User(home={MADE})\n"
    "def use(it):\n    spot = convert(it).home" + FILL,
    "by_a_helper": WRITE + "def use(it): stamp(convert(it))\ndef stamp(spot):" + FILL,
    "by_a_helper_of_its_parent": f"def convert(it: Place):\n    user = pb.User(home={MADE})\n    stamp(user)\n"
    "def stamp(user):\n    spot = user.home" + FILL,
    "by_a_hook": f"def convert(it: Place):\n    spot = {MADE}\n    for hook in HOOKS: hook(spot)\n"
    f"def stamp(spot):{FILL}\nHOOKS = [stamp]",
    "by_a_callback": f"def convert(it: Place, finish): finish({MADE})\ndef stamp(spot):" + FILL,
    "from_a_member_of_another_record": f"def convert(it: Place, home): return {MADE}".replace(
        "zip)", "zip, country=home.city)"
    ),
    "after_it_names_another_message": f"def convert(it: Place, find):\n    spot = {MADE}\n"
    "    spot.country = find(Place(city=it.country))",
    "asserted_to_be_the_default": READ.replace(": return", ":\n    assert it.country == ''\n    return"),
    "refused_by_a_reader": READ.replace(
        ": return", ":\n    if it.country:\n        raise NotImplementedError\n    return"
    ),
    "computed_by_the_record": "@dataclasses.dataclass\nclass Full(Place):\n"
    "    country: str = dataclasses.field(init=False)\n    def __post_init__(self): self.country = self.zip[:2]\n"
    + READ.replace("Place", "Full"),
    "kept_by_an_edit_in_place": "def convert(it: pb.Node, tree: Tree):\n    use(tree.a, tree.b, tree.c)\n"
    "    it.a, it.b, it.c = it.a.lower(), it.b.lower(), it.c.lower()\n    it.left.SetInParent()",
    "given_to_the_object_that_keeps_state": "class Reader:\n    def __init__(self, country): self.country = country\n"
    "    def convert(self, it: pb.Spot): self.street, self.city, self.zip = it.street, it.city, it.zip",
    "cleared_in_a_copy": f"def convert(it: pb.Spot):\n    spot = {MADE}\n    spot.ClearField('country')",
    "by_a_sibling": f"class Own(Place):\n  def convert(self):\n    it = self\n    self.spot = {MADE}\n"
    "  def finish(self):\n    spot = self.spot" + FILL,
    "merged_with_more": WRITE + "def use(it, more): convert(it).MergeFrom(more)",
    "merged_into_more": WRITE + "def use(it, base: pb.Spot): base.MergeFrom(convert(it))",
    "by_reflection": WRITE + "def use(it, name): setattr(convert(it), name, 'c')",
    "copied_first": "def convert(it: Place, user: pb.User, base):\n    user.home.CopyFrom(base)\n"
    "    user.home.street, user.home.city, user.home.zip = it.street, it.city, it.zip",
    "in_the_record": READ + "def use(it):\n    spot = convert(it)" + FILL,
    "from_the_message_that_the_record_keeps": RAW
    + "    def __post_init__(self): self.country = self.proto.country\n"
    + "def convert(it: pb.Spot): return Raw(it.street, it.city, it.zip, proto=it)",
    "by_a_helpers_dict": "def local(): return {'country': 'c'.upper()}\n" + READ.replace("zip)", "zip, **local())"),
    "by_a_caller_that_copies_the_record": READ
    + "def use(it: pb.Spot): return dataclasses.replace(convert(it), country=it.country)",
    "by_a_caller_that_reads_it": READ + "def use(it: pb.Spot): return dict(place=convert(it), country=it.country)",
    "by_the_caller_of_all_its_namesakes": METHOD
    + "".join(f"class C{at}:\n    def convert(it): return pb.Spot(zip=it.zip)\n" for at in range(2))
    + "def use(it):\n    spot = it.convert()"
    + FILL,
    "by_a_helper_of_a_helper": WRITE + "def use(it): on(convert(it))\ndef on(x): stamp(x)\ndef stamp(spot):" + FILL,
    "worked_out_from_another": WRITE.replace("zip)", "zip, country=country_of(it.zip))"),
    "outside_its_mask": f"def convert(it: Place): return pb.Update(spot={MADE}, mask={{'paths': ['city', 'zip']}})",
    "by_the_database": "class Row(Place):\n    country: str = mapped_column(primary_key=True)\n"
    + READ.replace("Place", "Row"),
    "by_the_object_that_keeps_it": WRITE + "class Pager:\n  def __init__(self, it): self.spot = convert(it)\n"
    "  def turn(self):\n    spot = self.spot" + FILL,
    "pinned_before_an_abort": READ.replace("Spot): return", "Spot, context):\n    {}\n    return").format(
        "if it.country != 'NO':\n        context.abort(3, 'abroad')"
    ),
    "by_a_helper_that_fills_the_record": "def convert(it: pb.Spot):\n    place = Place(it.street, it.city, it.zip)\n"
    "    finish(it, place)\ndef finish(it, spot):\n    spot.country = it.country",
    "after_its_variable_lost_its_type": "def convert(it: pb.Spot, other):\n"
    "    place = Place(it.street, it.city, it.zip)\n    if other: it = other\n    use(it.street, it.city, it.country)",
    "by_a_spread": "def save(street, city, zip, country=''): ...\n"
    "def convert(it: pb.Spot, more): save(it.street, it.city, it.zip, *more)",
    "refused": BUILD.format("if country is not None: raise NotImplementedError"),
    "deprecated": BUILD.format("if country: warnings.warn('it has no effect')"),
    "through_locals": BUILD.format("remember(locals())"),
    "in_an_inner_function": BUILD.format("def send(): return post(country)"),
    "not_offered": "class Base:\n    def __init__(self, street, city, zip, country=''): ...\n"
    "class Local(Base):\n    def __init__(self, street, city, zip): super().__init__(street, city, zip=zip)\n"
    f"def convert(it: Local): return {MADE}",
    "after_a_long_chain": WRITE
    + "def use(it):\n    spot = convert(it)\n    if it == 0: pass\n"
    + "".join(f"    elif it == {each}: pass\n" for each in range(1, 400))
    + FILL,
    "among_many_callers": METHOD
    + "".join(f"def pass_{each}(it): return it.convert()\n" for each in range(150))
    + "def use(it):\n    spot = it.convert()"
    + FILL,
    "in_a_cycle": WRITE + "def use(it):\n    spot = convert(it)\n    it.left = it = it.left.left" + FILL,
}


def left_out(project, source):
    project.with_pb2(SCHEMA).write("app.py", PREAMBLE + source)
    project.run_script("import shop_pb2")
    found = (each for each in gaps(project) if each["counterpart"] and each["function"].endswith("convert"))
    return [each["counterpart"] for each in found]


@pytest.mark.parametrize("name", FORGOTTEN)
def test_what_other_code_does_to_other_messages_excuses_nothing(project, name):
    assert left_out(project, FORGOTTEN[name]) == ["country"]


@pytest.mark.parametrize("name", ALLOWED)
def test_a_field_that_is_filled_in_later_is_not_forgotten(project, name):
    assert left_out(project, ALLOWED[name]) == []


@pytest.mark.parametrize("name", [name for name, source in ALLOWED.items() if FILL in source])
def test_it_is_forgotten_once_that_line_is_gone(project, name):
    assert left_out(project, ALLOWED[name].replace(FILL, "\n    pass")) == ["country"]
