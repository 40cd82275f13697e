import pytest

import routing


@pytest.fixture
def load(tmp_path):
    """Write text or bytes to a file and load it. `beside` holds other files for its folder."""

    def write_and_load(content, name="network", beside=None, **options):
        for file, data in {name: content, **(beside or {})}.items():
            (tmp_path / file).write_bytes(data.encode() if isinstance(data, str) else data)
        return routing.load(tmp_path / name, **options)

    return write_and_load


@pytest.fixture
def edges(load):
    """Like `load`, but return the sorted (source, target, weight) of every edge."""

    def listed(*arguments, **options):
        return sorted(load(*arguments, **options).edges(data="weight"), key=str)

    return listed


@pytest.fixture
def refusal(load):
    """Like `load`, but return the message with which the file is refused."""

    def message(*arguments, **options):
        with pytest.raises(routing.InputError) as error:
            load(*arguments, **options)
        return str(error.value)

    return message
