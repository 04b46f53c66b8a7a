"""Times the validation of the order in a file, by the generated type and by a hand-written one."""

import json
import sys
from pathlib import Path
from typing import Literal

from echo import types
from pydantic import BaseModel, Field
from timing import print_times

from a2a_bindings.core.schema import Payload


class Line(BaseModel):
    sku: str = Field(pattern="^[A-Z]{3}-[0-9]{4}$")
    quantity: int = Field(ge=1)


class Order(BaseModel):
    customer: str = Field(min_length=1)
    currency: Literal["CNY", "EUR", "USD"]
    lines: list[Line] = Field(min_length=1)


order, ours = json.loads(Path(sys.argv[1]).read_bytes()), Payload(types.Order)
print_times({"ours": lambda: ours.parse(order), "pydantic": lambda: Order.model_validate(order)})
