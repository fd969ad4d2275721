"""Runs a Java main class as `java` does, except that "every interface" means loopback.

    python jvm.py LIBJVM -cp CLASSPATH [OPTIONS] CLASS [ARGUMENTS]

Beam's JVM code opens unauthenticated ports on the wildcard address, and no option stops it. Two
options are ours, and the rest are the JVM's:

--attached          End when standard input does, so as not to outlive the parent.
--advertise=JARS    Claim that this is the classpath. Beam uploads all of it to a cluster.

This is a script, and imports nothing from the project, so that it starts at once.
"""

import os
import sys
import threading

import jpype


def main(library: str, *arguments: str) -> None:
    split = arguments.index("-cp")
    classpath, rest = arguments[split + 1], [*arguments[:split], *arguments[split + 2 :]]
    options, ours = [], {}
    while (main_class := rest.pop(0)).startswith("-"):
        name, _, value = main_class.partition("=")
        if name in ("--attached", "--advertise"):
            ours[name] = value
        else:
            options.append(main_class)
    if "--attached" in ours:
        threading.Thread(target=_end_with_parent, daemon=True).start()
    jpype.startJVM(
        *options,
        "-Djava.net.preferIPv4Stack=true",
        "--add-opens=java.base/java.net=ALL-UNNAMED",
        jvmpath=library,
        classpath=classpath.split(os.pathsep),
        interrupt=False,
    )
    _make_wildcard_loopback()
    if "--advertise" in ours:
        jpype.JClass("java.lang.System").setProperty("java.class.path", ours["--advertise"])
    loader = jpype.JClass("java.lang.ClassLoader").getSystemClassLoader()
    jpype.JClass("java.lang.Thread").currentThread().setContextClassLoader(loader)
    try:
        jpype.JClass(main_class).main(rest)
    except jpype.JException as error:
        error.printStackTrace()
        os._exit(1)
    threading.Event().wait()  # The servers run on threads of their own, and call System.exit.


def _make_wildcard_loopback() -> None:
    address = jpype.JClass("java.net.InetAddress")
    holder = address.class_.getDeclaredField("impl")
    holder.setAccessible(True)
    implementation = holder.get(None)
    wildcard = implementation.getClass().getDeclaredField("anyLocalAddress")
    wildcard.setAccessible(True)
    wildcard.set(implementation, address.getLoopbackAddress())


def _end_with_parent() -> None:
    """A line asks for an orderly exit. The end of the input means that the parent is gone."""
    if sys.stdin.buffer.readline():
        jpype.JClass("java.lang.Runtime").getRuntime().halt(0)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
