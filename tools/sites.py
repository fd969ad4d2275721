"""HDFS as sites deploy it: with a pair of NameNodes, with encryption, and under Kerberos."""

import getpass
import secrets
import shutil
from dataclasses import dataclass, field
from typing import Any

from runners.engines.java import Java
from runners.engines.job_server import reserve_port
from tools import distributions
from tools.hdfs import SERVER, SHELL, Hdfs, write_hadoop_xml
from tools.servers import Commands

SERVICE = "Prod"
REALM = "WORDS.TEST"
_KEY_NAME = "words"


@dataclass(frozen=True)
class _Site(Hdfs):
    def _await_writes(self) -> None:
        self._repeat(self.hadoop(SHELL, "-put", "-f", f"{self.home}/log4j.properties", "/ready"))

    def _make_certificate(self) -> None:
        keytool, password = f"{Java.find().home}/bin/keytool", secrets.token_hex()
        store = ["-keystore", str(self.home / "keys"), "-storepass", password]
        subject = ["-dname", "CN=localhost", "-ext", "SAN=dns:localhost,ip:127.0.0.1"]
        self._run([keytool, "-genkeypair", "-keyalg", "RSA", *subject, *store])
        self._run([keytool, "-exportcert", "-rfc", "-file", f"{self.home}/certificate.pem", *store])
        keys = {"location": self.home / "keys", "password": password, "keypassword": password}
        settings = {f"ssl.server.keystore.{key}": value for key, value in keys.items()}
        write_hadoop_xml(self.hadoop_conf / "ssl-server.xml", settings)


@dataclass(frozen=True)
class Pair(_Site):
    """The name service `SERVICE` on loopback. The NameNode `one` is active, and `two` is not."""

    httpfs_port: int = field(default_factory=reserve_port)

    def activate(self, member: str) -> None:
        admin = "org.apache.hadoop.hdfs.tools.DFSHAAdmin"
        self._repeat(self.hadoop(admin, "-transitionToActive", "--forceactive", member))

    def _commands(self) -> Commands:
        host = self.hosts.master
        pair = {member: (host, self._namenode(member)) for member in ("one", "two")}
        datanodes = super()._commands()
        del datanodes["namenode"]
        return pair | datanodes | {"httpfs": (host, self._httpfs())}

    def _httpfs(self) -> list[str]:
        classpath = [self.hadoop_conf, *distributions.httpfs()]
        places = dict.fromkeys(("home", "log", "temp"), self.home) | {"config": self.hadoop_conf}
        properties = [f"-Dhttpfs.{name}.dir={place}" for name, place in places.items()]
        server = "org.apache.hadoop.fs.http.server.HttpFSServerWebServer"
        return self._java(classpath, *properties, server)

    def _namenode(self, member: str, *arguments: str) -> list[str]:
        own = [f"-Ddfs.ha.namenode.id={member}", f"-Ddfs.namenode.name.dir={self.home / member}"]
        return self.hadoop(f"{SERVER}.namenode.NameNode", *own, *arguments)

    def _set_up(self) -> None:
        provider = f"{SERVER}.namenode.ha.ConfiguredFailoverProxyProvider"
        own: dict[str, Any] = {
            "dfs.nameservices": SERVICE,
            f"dfs.ha.namenodes.{SERVICE}": "one, two",
            f"dfs.client.failover.proxy.provider.{SERVICE}": provider,
            "dfs.namenode.shared.edits.dir": (self.home / "edits").as_uri(),
            "dfs.heartbeat.interval": 1,
            "dfs.http.policy": "HTTP_AND_HTTPS",
            "ipc.client.connect.max.retries": 0,
        }
        for key in (f"{kind}-address.{SERVICE}" for kind in ("rpc", "http", "https")):
            own |= {
                f"dfs.namenode.{key}.{m}": f"127.0.0.1:{reserve_port()}" for m in ("one", "two")
            }
        core = {f"hadoop.proxyuser.{getpass.getuser()}.{kind}": "*" for kind in ("hosts", "groups")}
        self._write_settings(core | {"fs.defaultFS": f"hdfs://{SERVICE}"}, own)
        gateway = {"httpfs.http.hostname": "127.0.0.1", "httpfs.http.port": self.httpfs_port}
        write_hadoop_xml(self.hadoop_conf / "httpfs-site.xml", gateway)
        (self.hadoop_conf / "httpfs-signature.secret").write_text(secrets.token_hex())
        self._make_certificate()
        (self.home / "edits").mkdir()
        self._run(self._namenode("one", "-format", "-force"))
        shutil.copytree(self.home / "one", self.home / "two")
        self._start_missing()
        self.activate("one")
        self._await_writes()


@dataclass(frozen=True)
class KeyedHdfs(Hdfs):
    """It has a key for encryption zones, in a file that only Hadoop's own classes can use."""

    def create_zone(self, path: str) -> None:
        admin = "org.apache.hadoop.hdfs.tools.CryptoAdmin"
        self._run(self.hadoop(admin, "-createZone", "-keyName", _KEY_NAME, "-path", path))

    def _set_up(self) -> None:
        provider = {"hadoop.security.key.provider.path": f"jceks://file{self.home}/keys.jceks"}
        self._format(provider, {"dfs.namenode.http-address": self.webhdfs})
        self._run(self.hadoop("org.apache.hadoop.crypto.key.KeyShell", "create", _KEY_NAME))
        self.revive()


@dataclass(frozen=True)
class Kerberized(_Site):
    """It takes only Kerberos and TLS. It needs MIT's KDC, and gives this user a ticket."""

    kdc_port: int = field(default_factory=reserve_port)

    @property
    def environment(self) -> dict[str, str]:
        return {
            "KRB5_CONFIG": str(self.home / "krb5.conf"),
            "KRB5_KDC_PROFILE": str(self.home / "krb5.conf"),
            "KRB5CCNAME": str(self.home / "ticket"),
            "JAVA_TOOL_OPTIONS": f"-Djava.security.krb5.conf={self.home}/krb5.conf",
        }

    @property
    def principal(self) -> str:
        """That of every server. Hadoop fills in the host."""
        return f"{getpass.getuser()}/_HOST@{REALM}"

    @property
    def keytab(self) -> str:
        return str(self.home / "keytab")

    def _commands(self) -> Commands:
        return {"kdc": (self.hosts.master, ["krb5kdc", "-n"])} | super()._commands()

    def _set_up(self) -> None:
        self._make_realm()
        self.start("kdc")
        self._repeat(["kinit", "-k", "-t", self.keytab, getpass.getuser()])
        own: dict[str, Any] = {
            "dfs.block.access.token.enable": "true",
            "dfs.http.policy": "HTTPS_ONLY",  # With the next, DataNodes need no privileged port.
            "dfs.data.transfer.protection": "privacy",
            # With the default cipher, YARN needs minutes to distribute an engine's jars.
            "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
            "dfs.namenode.https-address": self.webhdfs,
            "dfs.web.authentication.kerberos.principal": f"HTTP/_HOST@{REALM}",
        }
        for role in ("namenode", "datanode"):
            own[f"dfs.{role}.kerberos.principal"] = self.principal
            own[f"dfs.{role}.keytab.file"] = self.keytab
        self._format({"hadoop.security.authentication": "kerberos"}, own)
        self._make_certificate()
        self._start_missing()
        self._await_writes()

    def _make_realm(self) -> None:
        address = f"{self.hosts.master.address}:{self.kdc_port}"
        (self.home / "krb5.conf").write_text(
            f"[libdefaults]\ndefault_realm = {REALM}\nudp_preference_limit = 1\n"
            "dns_lookup_kdc = false\ndns_canonicalize_hostname = false\nrdns = false\n"
            'qualify_shortname = ""\n'
            f"[kdcdefaults]\nkdc_listen = {address}\nkdc_tcp_listen = {address}\n"
            f"[realms]\n{REALM} = {{\nkdc = {address}\ndatabase_name = {self.home}/principals\n"
            f"key_stash_file = {self.home}/stash\n}}\n"
        )
        self._run(["kdb5_util", "create", "-s", "-P", secrets.token_hex()])
        user, hosts = getpass.getuser(), {self.hosts.master, *self.hosts.workers}
        services = [f"{service}/{host.name}" for service in (user, "HTTP") for host in hosts]
        for name in (user, *services):
            self._run(["kadmin.local", "-q", f"addprinc -randkey {name}"])
            self._run(["kadmin.local", "-q", f"ktadd -k {self.keytab} {name}"])
