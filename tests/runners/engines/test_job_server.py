import socket

from hamcrest import assert_that, has_length

from runners.engines.job_server import reserve_port

PORT_COUNT = 500  # Among this many ports that the kernel picks at random, some repeat.


def test_a_reserved_port_can_be_bound_and_is_not_assigned_again():
    ports = {reserve_port() for _ in range(PORT_COUNT)}
    assert_that(ports, has_length(PORT_COUNT))
    for port in ports:
        socket.create_server(("127.0.0.1", port)).close()
