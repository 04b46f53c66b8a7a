"""What the tests share: agents, databases and webhook receivers, all real and all on loopback."""

from .agents import LANGUAGES, official_agent, scripted_agent
from .paths import CLI, GENERATED, ROOT, run_cli, rust_binary
from .postgres import Postgres
from .process import Server, free_port, wait_until
from .webhooks import Delivery, WebhookReceiver

__all__ = [
    "CLI",
    "GENERATED",
    "LANGUAGES",
    "ROOT",
    "Delivery",
    "Postgres",
    "Server",
    "WebhookReceiver",
    "free_port",
    "official_agent",
    "run_cli",
    "rust_binary",
    "scripted_agent",
    "wait_until",
]
