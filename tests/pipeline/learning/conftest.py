from tests.support.learning import clinic  # noqa: F401
