"""Types, a client, a server and a task engine for the A2A (Agent2Agent) protocol."""

from .client import *
from .core.fold import *
from .errors import *
from .limits import *
from .on_demand import *  # The directory, the engine and the server.
from .signing import *
from .skills import *
from .skills.client import *
from .types import *
