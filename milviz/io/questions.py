"""Where two readings are plausible, the reader asks."""

from collections.abc import Mapping, Sequence

from milviz._utils.errors import InputError, listing


class Question(InputError):
    """Reading goes on once ``option``, an argument of `read_bags`, is one of ``candidates``.

    Attributes
    ----------
    candidates : each possible answer, the likeliest first → a few of the values that it gives.
    otherwise : another option, which the same answer may be given to.
    """

    def __init__(
        self, text: str, option: str, candidates: Mapping[str, Sequence[str]], otherwise: str = ""
    ) -> None:
        self.text, self.option, self.otherwise = text, option, otherwise
        self.candidates = {name: list(values) for name, values in candidates.items()}
        said = (
            f"{text} Choose among {listing(candidates, 12)}" if len(candidates) > 1 else text[:-1]
        )
        hints = (f"({o}=, --{o.replace('_', '-')})" for o in (option, otherwise) if o)
        super().__init__(f"{said} {' or '.join(hints)}.")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.text, self.option, self.candidates, self.otherwise)
