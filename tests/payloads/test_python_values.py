"""What becomes of the values that only Python has: a handler's own models, and `Decimal`."""

import json
import sys
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any

import pytest
from pydantic import BaseModel, Field, PlainSerializer, ValidationError, field_serializer

from a2a_bindings import Part
from a2a_bindings.core import schema
from a2a_bindings.core.schema import Payload, PayloadError

NUMBER = "4111111111111111"
MASKED = {"cardNumber": "****1111"}


class Card(schema.Model):
    card_number: Annotated[str, Field(alias="cardNumber")]
    holder: schema.Omittable[str] = None


class Wallet(schema.Model):
    cards: schema.Omittable[list[Card]] = None
    note: schema.Omittable[Any] = None
    balance: schema.Omittable[schema.Number] = None


class OwnCard(BaseModel):
    card_number: Annotated[str, PlainSerializer(lambda it: "****" + it[-4:])]
    holder: str | None = None
    pin: str = "1234"


class MaskedCard(Card):
    @field_serializer("card_number")
    def _mask(self, number):
        return "****" + number[-4:]


class MaskedByType(Card):
    card_number: Annotated[str, Field(alias="cardNumber"), PlainSerializer(lambda _: "****1111")]


@pytest.mark.parametrize("model", [OwnCard, MaskedCard, MaskedByType])
def test_a_model_is_written_by_its_own_serializers_wherever_it_stands(model):
    card = model(card_number=NUMBER)
    assigned = Wallet()
    assigned.cards = [card]

    assert Payload(Card).dump(card) == MASKED
    assert Payload(dict[str, list[Card]]).dump({"a": [card]}) == {"a": [MASKED]}
    assert Payload(Wallet).dump(assigned) == {"cards": [MASKED]}
    assert Payload(Wallet).dump({"cards": [card]}) == {"cards": [MASKED]}
    assert NUMBER not in str(Payload(Wallet).dump(Wallet(note=card)))
    written = Part(data=assigned, metadata={"card": card}).to_json().decode()
    assert NUMBER not in written and written.count("****1111") == 2


def test_what_a_model_writes_is_validated():
    class Hidden(BaseModel):
        card_number: Annotated[str, PlainSerializer(lambda _: 0)]

    with pytest.raises(PayloadError, match="card_number"):
        Payload(Card).dump(Hidden(card_number=NUMBER))


def test_a_number_is_never_rounded():
    number = Decimal("12345678901234567.89")
    with pytest.raises(ValidationError, match="without rounding"):
        Wallet(balance=Fraction(1, 3))
    with pytest.raises(ValidationError, match="without rounding"):
        Wallet(balance=number)
    with pytest.raises(PayloadError, match="/balance"):
        Payload(Wallet).dump({"balance": number})


def test_a_decimal_that_a_float_holds_is_a_number():
    assert Wallet(balance=Decimal("19.99")).to_json() == b'{"balance":19.99}'
    assert Payload(Wallet).dump({"balance": Decimal("19.99")}) == {"balance": 19.99}
    assert Payload(str).dump(Decimal("12345678901234567.89")) == "12345678901234567.89"


def test_a_long_chain_of_types_can_be_built():
    link = Card
    for index in range(80):
        annotations = {"__annotations__": {"next": schema.Omittable[link]}, "next": None}
        link = type(f"Link{index}", (schema.Model,), annotations)

    assert Payload(list[link]).dump([{"next": {}}]) == [{"next": {}}]
    assert link.from_json('{"next": {}}').to_json() == b'{"next":{}}'


@pytest.mark.parametrize(
    ("value", "fits"),
    [(40, True), (40.0, True), (2**53 - 1, True)]
    + [(it, False) for it in (0, 0.0, 40.5, "40", True, 2**53, 1e300, 10**400, None)],
    ids=lambda it: repr(it)[:20],
)
def test_an_integer_is_read_alike_from_values_and_from_text(value, fits):
    class Line(schema.Model):
        count: schema.Omittable[Annotated[int, Field(ge=1), schema.INTEGER]] = None

    text = json.dumps({"count": value})
    for read in (Line.from_json, Line.model_validate_json):
        if fits:
            assert read(text).to_json() == b'{"count":%d}' % value
        else:
            with pytest.raises(ValidationError, match="count"):
                read(text)


def test_usual_values_are_read_with_no_python_call_for_each():
    class Line(schema.Model):
        count: Annotated[int, Field(ge=1), schema.INTEGER]
        price: schema.Omittable[Annotated[float, Field(gt=0), schema.NUMBER]] = None

    payload, calls = Payload(list[Line]), []
    payload.parse([])
    sys.setprofile(lambda frame, event, _: calls.append(frame) if event == "call" else None)
    lines = payload.parse([{"count": 1, "price": 0.5}] * 100)
    sys.setprofile(None)

    assert len(calls) < 10
    assert Part(data=lines[:1]).to_json() == b'{"data":[{"count":1,"price":0.5}]}'


def test_a_deprecated_field_warns_in_a_model_that_was_read_inside_another():
    class Old(schema.Model):
        code: schema.Deprecated[str]
        _warnings = schema.warns_of_deprecated()

    [old] = Payload(list[Old]).parse([{"code": "a"}])
    with pytest.deprecated_call():
        assert old.code == "a"
