#!/usr/bin/python3
"""A kubelet device plugin that answers as the Ascend plugins do: with variables only.

    device_plugin.py RESOURCE CHIP[,CHIP...] [NAME=VALUE...]

A container gets ASCEND_VISIBLE_DEVICES with the chips that kubelet picked for it, and the given variables.
Every field used here is a short string or a message, so the wire format is written without generated code.
"""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import grpc  # type: ignore[import]

FOLDER = "/var/lib/kubelet/device-plugins"
DEVICE_PREFIX = "Ascend910-"


def field(number: int, value: str | bytes) -> bytes:
    data = value.encode() if isinstance(value, str) else value
    head, size = bytearray([number << 3 | 2]), len(data)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes(head) + bytes([size]) + data


def repeated(message: bytes) -> Iterator[bytes]:
    """The values of a message that has one repeated field, each under 128 bytes."""
    while message:
        size = message[1]
        assert size < 128
        yield message[2 : 2 + size]
        message = message[2 + size :]


class Plugin:
    def __init__(self, chips: list[str], variables: dict[str, str]) -> None:
        self.chips = chips
        self.variables = variables

    def list_and_watch(self, _request: bytes, _context: object) -> Iterator[bytes]:
        yield b"".join(field(1, field(1, DEVICE_PREFIX + chip) + field(2, "Healthy")) for chip in self.chips)
        threading.Event().wait()  # kubelet drops the devices when this stream ends.

    def allocate(self, request: bytes, _context: object) -> bytes:
        return b"".join(field(1, self.container_response(container)) for container in repeated(request))

    def container_response(self, request: bytes) -> bytes:
        chips = sorted(device.decode().removeprefix(DEVICE_PREFIX) for device in repeated(request))
        variables = {"ASCEND_VISIBLE_DEVICES": ",".join(chips), **self.variables}
        return b"".join(field(1, field(1, name) + field(2, value)) for name, value in variables.items())


def serve(plugin: Plugin, socket_name: str) -> grpc.Server:
    methods = {
        "GetDevicePluginOptions": grpc.unary_unary_rpc_method_handler(lambda _request, _context: b""),
        "ListAndWatch": grpc.unary_stream_rpc_method_handler(plugin.list_and_watch),
        "Allocate": grpc.unary_unary_rpc_method_handler(plugin.allocate),
    }
    server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("v1beta1.DevicePlugin", methods)])
    server.add_insecure_port(f"unix://{FOLDER}/{socket_name}")
    server.start()
    return server


def register(resource: str, socket_name: str) -> None:
    options = [("grpc.default_authority", "localhost")]
    with grpc.insecure_channel(f"unix://{FOLDER}/kubelet.sock", options) as channel:
        request = field(1, "v1beta1") + field(2, socket_name) + field(3, resource)
        channel.unary_unary("/v1beta1.Registration/Register")(request, wait_for_ready=True)


def main(resource: str, chips: str, *assignments: str) -> None:
    socket_name = resource.replace("/", "_") + ".sock"
    variables = dict(assignment.split("=", 1) for assignment in assignments)
    server = serve(Plugin(chips.split(","), variables), socket_name)
    register(resource, socket_name)
    server.wait_for_termination()


if __name__ == "__main__":
    main(*sys.argv[1:])
