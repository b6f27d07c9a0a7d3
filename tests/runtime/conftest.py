from tests.export_fixtures import exported  # noqa: F401
