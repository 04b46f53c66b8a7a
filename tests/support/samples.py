"""Random protocol values, built from the official protobuf descriptors and not from our model."""

import base64
import copy
from datetime import UTC, datetime, timedelta, timezone

from a2a.types import a2a_pb2
from google.api import field_behavior_pb2
from google.protobuf.descriptor import FieldDescriptor

MESSAGES = dict(a2a_pb2.DESCRIPTOR.message_types_by_name)

TEXTS = [
    "a",
    "0",
    "null",
    " ",
    "财务 é 🙂",
    '"\\/\n\x00\x7f\u2028',
    "media_type",
    "__proto__",
    "toString",
]
NUMBERS = [0, 1, -1, 2**31, 2**53 - 1, 0.5, -1e-7, 0.1 + 0.2, 1.5e300]
INT32S = [1, 50, -1, 2**31 - 1, -(2**31)]

# What a mutation may put anywhere: each is right in one place, or nearly right in one.
INTRUDERS = [
    *[None, True, False, "true", [], {}, [None], [[]], [{}], [""], {"a": None}, {"text": "a"}],
    *[0, 1, 2, 99, -1, 1.0, 1.5, 2**31, -(2**31) - 1, 1e3, 1e30],
    *["", "a", "1", "-1", "+1", " 1", "01", "1.0", "1.5", "1e2", "0x1", "1_0", "\u0661", "NaN"],
    *["AA", "AA=", "AA==", "AB==", "AAA", "AAAAA", "A===", "-_+/", "AA==AA==", "AA A", "AAAA\n"],
    *["ROLE_USER", "ROLE_UNSPECIFIED", "TASK_STATE_UNSPECIFIED", "user", "constructor"],
    *["2026-07-02", "2026-07-02T10:30:00", "2026-07-02 10:30:00Z", "2026-07-02t10:30:00z"],
    *["2026-02-30T10:30:00Z", "2026-07-02T24:00:00Z", "2026-06-30T23:59:60Z", "2026-07-02T10:30Z"],
    *["2026-07-02T10:30:00.Z", "2026-07-02T10:30:00,5Z", "2026-07-02T10:30:00Z\n"],
    *["2026-07-02T10:30:00+0800", "2026-07-02T10:30:00+24:00", "2026-07-02T10:30:00-00:00"],
    *["2026-07-02T10:30:00.123456789Z", "2026-07-02T10:30:00.1234567891Z"],
    *["0000-01-01T00:00:00Z", "0001-01-01T00:00:00Z", "0001-01-01T00:00:00+01:00"],
    *["9999-12-31T23:59:59Z", "9999-12-31T23:59:59-01:00", "1969-12-31T23:59:59.5Z"],
]


def is_required(field):
    behaviors = field.GetOptions().Extensions[field_behavior_pb2.field_behavior]
    return field_behavior_pb2.REQUIRED in behaviors


class Sampler:
    """Makes pairs: a value in its canonical form, and the same in another legal spelling."""

    def __init__(self, random):
        self.random = random

    def message(self, descriptor):
        # An `optional` field is alone in a oneof of its own.
        oneofs = [oneof.fields for oneof in descriptor.oneofs if len(oneof.fields) > 1]
        arms = [self.random.choice(fields) for fields in oneofs]
        canonical, spelled = {}, {}
        for field in descriptor.fields:
            key = self.random.choice([field.json_name, field.name])
            is_arm = any(field in fields for fields in oneofs)
            if field in arms or is_required(field) or (not is_arm and self._chance(0.5)):
                canonical[field.json_name], spelled[key] = self._field(field)
            elif self._chance(0.3) and field.name != "data":
                spelled[key] = self.random.choice([None, self._default(field)])
        if self._chance(0.2):
            spelled["laterField"] = self._json()
        return canonical, dict(self.random.sample(list(spelled.items()), len(spelled)))

    def mutation(self, value):
        """A copy of `value` with one member replaced, removed or moved."""
        holder = [copy.deepcopy(value)]
        slots = list(_slots(holder))
        container, key = self.random.choice(slots)
        if container is holder or self._chance(0.7):
            container[key] = copy.deepcopy(self.random.choice(INTRUDERS))
        elif self._chance(0.6):
            del container[key]
        else:
            donor, donor_key = self.random.choice(slots)
            container[key] = copy.deepcopy(donor[donor_key])
        return holder[0]

    def _chance(self, probability):
        return self.random.random() < probability

    def _default(self, field):
        if field.has_presence or field.type == FieldDescriptor.TYPE_ENUM:
            return None
        return {} if _is_map(field) else [] if field.is_repeated else field.default_value

    def _field(self, field):
        count = self.random.randint(1, 2)
        if _is_map(field):
            entry = field.message_type.fields_by_name["value"]
            pairs = {key: self._single(entry) for key in self.random.sample(TEXTS, count)}
            return [{key: pair[side] for key, pair in pairs.items()} for side in (0, 1)]
        if field.is_repeated:
            pairs = [self._single(field) for _ in range(count)]
            return [[pair[side] for pair in pairs] for side in (0, 1)]
        return self._single(field)

    def _single(self, field):
        choose = self.random.choice
        match field.type:
            case FieldDescriptor.TYPE_STRING:
                return [choose([*TEXTS, ""] if field.has_presence else TEXTS)] * 2
            case FieldDescriptor.TYPE_BOOL:
                return [self._chance(0.5) or not field.has_presence] * 2
            case FieldDescriptor.TYPE_INT32:
                number = choose([*INT32S, 0] if field.has_presence else INT32S)
                return number, choose([int, str, float])(number)
            case FieldDescriptor.TYPE_ENUM:
                member = choose(list(field.enum_type.values)[1:])
                return member.name, choose([member.name, member.number])
            case FieldDescriptor.TYPE_BYTES:
                content = self.random.randbytes(self.random.randrange(8))
                other = choose([base64.b64encode, base64.urlsafe_b64encode])(content).decode()
                return base64.b64encode(content).decode(), other.rstrip(choose(["", "="]))
        match field.message_type.name:
            case "Timestamp":
                return self._timestamp()
            case "Value":
                return [self._json()] * 2
            case "Struct":
                return [self._object(0)] * 2
        return self.message(field.message_type)

    def _timestamp(self):
        microseconds = self.random.choice([0, 250_000, 1_000, 123_456, 10])
        seconds = self.random.randrange(-(2**33), 2**35)
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(0, seconds, microseconds)
        precision = (
            "microseconds" if microseconds % 1000 else "milliseconds" if microseconds else "auto"
        )
        zone = timezone(timedelta(minutes=self.random.choice([0, 480, -210, 1439])))
        canonical = moment.isoformat(timespec=precision).replace("+00:00", "Z")
        return canonical, self.random.choice([canonical, moment.astimezone(zone).isoformat()])

    def _json(self, depth=0):
        match self.random.randrange(5 if depth < 2 else 3):
            case 0:
                return self.random.choice([None, True, False, ""])
            case 1:
                return self.random.choice(NUMBERS)
            case 2:
                return self.random.choice(TEXTS)
            case 3:
                return [self._json(depth + 1) for _ in range(self.random.randrange(3))]
        return self._object(depth + 1)

    def _object(self, depth):
        keys = self.random.sample(TEXTS, self.random.randrange(3))
        return {key: self._json(depth) for key in keys}


def _is_map(field):
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def _slots(container):
    for key, member in container.items() if isinstance(container, dict) else enumerate(container):
        yield container, key
        if isinstance(member, dict | list):
            yield from _slots(member)
