"""The emulator's client: the only process with the secret key and the inputs.

It takes commands from the manager, and on a thread of its own answers the server.
"""

from __future__ import annotations

import json
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Listener
from typing import Any

from fhecast.ir.listing import CLIENT_SOCKET, KEY_PIPE
from fhecast.ir.parameter_sets import parameters_from
from fhecast.worker.protocol import PerfGate, Reply, serve


class Client:
    def __init__(self, gate: PerfGate) -> None:
        self._inputs: list[int] = []
        self._outputs: list[float] = []
        self._reveals_branches = False

    def open(self, module: str, parameters: dict[str, Any]) -> Reply:
        keyholder = import_module(f"fhecast.libraries.{module}").Keyholder
        self._keyholder = keyholder(parameters_from(parameters))
        listener = Listener(CLIENT_SOCKET)
        threading.Thread(target=self._answer, args=(listener,), daemon=True).start()
        return {}

    def load(self, inputs: list[int], reveals_branches: bool) -> Reply:
        self._inputs = inputs
        # One server runs all the programs of a job, in any order.
        self._reveals_branches |= reveals_branches
        return {}

    def finish(self) -> Reply:
        return {"outputs": [[value] for value in self._outputs]}

    def _answer(self, listener: Listener) -> None:
        with listener.accept() as server, suppress(EOFError, ConnectionError):
            while True:
                self._answer_one(server, json.loads(server.recv_bytes()))

    def _answer_one(self, server: Connection, request: dict[str, Any]) -> None:
        if request["kind"] == "keys":
            self._keyholder.send_keys(KEY_PIPE)
        elif request["kind"] == "inputs":
            send_all(server, self._keyholder.encrypt(self._inputs))
        else:
            values = self._keyholder.decrypt(receive_all(server))
            read = zip(values, request["forms"], strict=True)
            self._outputs = [value * weight + offset for value, (weight, offset) in read]
            # The server learns nothing, but a branch's direction where the user chose to tell it.
            is_branch = request["kind"] == "branch" and self._reveals_branches
            server.send_bytes(b"1" if is_branch and self._outputs[0] else b"0")


def send_all(connection: Connection, items: list[bytes]) -> None:
    for item in (*items, b""):
        connection.send_bytes(item)


def receive_all(connection: Connection) -> list[bytes]:
    return list(iter(connection.recv_bytes, b""))


def main(*descriptors: str) -> None:
    serve(Client, descriptors)
