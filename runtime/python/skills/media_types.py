"""The draft Media Type Schemas: a data part's media type names the schema that it fits."""

from typing import Any, Generic, TypeVar

from ..core.schema import Payload, PayloadError
from ..core.wire import FieldViolation
from ..errors import InvalidAgentResponseError, InvalidParamsError, invalid_params
from ..tables.skills import DATA_REQUIRED, MEDIA_TYPES_URI
from ..types import AgentCard, Part

T = TypeVar("T")


class PartType(Generic[T]):
    """A media type, and the type of the data that parts with it hold."""

    def __init__(self, media_type: str, annotation: Any) -> None:
        self.media_type = media_type
        self.payload: Payload[T] = (
            annotation if isinstance(annotation, Payload) else Payload(annotation)
        )
        self._essence = essence(media_type)
        self._parameters = _parameters(media_type)

    def labels(self, part: Part) -> bool:
        """Whether the part has this media type, with all of its parameters."""
        given = part.media_type or ""
        return given == self.media_type or (
            essence(given) == self._essence and self._parameters <= _parameters(given)
        )

    def part(self, value: T) -> Part:
        """A part that holds the value. Raises `PayloadError` if it breaks the contract."""
        return Part(data=self.payload.dump(value), media_type=self.media_type)

    def read(self, part: Part) -> T:
        """The value in a caller's part. Raises `PayloadError`."""
        return self.payload.parse(_data(part))

    def read_result(self, part: Part) -> T:
        """The value in an agent's part, less any fields added since this code was generated."""
        try:
            return self.payload.parse_result(_data(part))
        except PayloadError as error:
            cause = f"The agent's {self.media_type} breaks the contract: {error}"
            raise InvalidAgentResponseError(cause) from None


def essence(media_type: str) -> str:
    """The type and subtype, in lower case."""
    return media_type.partition(";")[0].strip().lower()


def invalid_input(field: str, error: PayloadError, advice: str = "") -> InvalidParamsError:
    """The refusal of a message, naming its faulty part and each fault's JSON Pointer."""
    details = invalid_params(FieldViolation(field, str(fault)) for fault in error.faults).details
    cause = f"{InvalidParamsError.message}: {field}: {'; '.join(map(str, error.faults))}"
    return InvalidParamsError(cause + advice, details=details)


def _parameters(media_type: str) -> set[tuple[str, str]]:
    pairs = (parameter.partition("=") for parameter in media_type.split(";")[1:])
    return {(name.strip().lower(), value.strip().strip('"')) for name, _, value in pairs}


def _data(part: Part) -> object:
    if part.kind != "data":
        raise PayloadError("", DATA_REQUIRED)
    return part.data


def schemas_of(card: AgentCard) -> dict[str, Any]:
    """The card's JSON Schemas by media type, in lower case."""
    return {
        entry["mediaType"].lower(): entry.get("schema", {})
        for extension in card.capabilities.extensions
        if extension.uri == MEDIA_TYPES_URI
        for entry in (extension.params or {}).get("schemas", ())
    }
