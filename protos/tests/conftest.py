def pytest_addoption(parser):
    parser.addoption("--with-bug", action="store_true", help="also run the converter that loses a field on purpose")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--with-bug"):
        items[:] = [item for item in items if not item.get_closest_marker("planted_bug")]
