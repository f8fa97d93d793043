"""Concrete's worker."""

from fhecast.libraries.concrete.parameters import ConcreteLookups
from fhecast.libraries.concrete.runtime.lookups import Backend, Client, Server
from fhecast.worker.emulator import Parties, serve_emulation


def main(*descriptors: str) -> None:
    serve_emulation(Backend, ConcreteLookups.from_summary, Parties(Client, Server), descriptors)
