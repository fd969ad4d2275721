import pytest
from hamcrest import assert_that, calling, equal_to, has_entries, raises

from tests.commands import write
from transforms import WordCountError
from transforms.storage import Location
from transforms.storage.hadoop_site import Site


def xml(name, *items):
    rows = (item if isinstance(item, str) else setting(*item) for item in items)
    opening = '<configuration xmlns:xi="http://www.w3.org/2001/XInclude">'
    return write(name, "".join([opening, *rows, "</configuration>"]))


def setting(name, value, extra=""):
    return f"<property><name>{name}</name><value>\n {value} </value>{extra}</property>"


def test_variables(here, monkeypatch):
    monkeypatch.setenv("NAMENODE", "nn")
    monkeypatch.setenv("EMPTY", "")
    values = {
        "address": "${host}:${env.NO_SUCH_PORT:-8020}",
        "host": "${env.NAMENODE}",
        "empty": "${env.EMPTY:-a}/${env.EMPTY-b}",
        "unknown": "${nothing}",
        "circle": "${circle}",
    }
    expected = {"address": "nn:8020", "host": "nn", "empty": "a/"}
    assert_that(Site.read([xml("a.xml", *values.items())]), equal_to(values | expected))


def test_includes_and_their_fallbacks(here):
    xml("conf/more/b.xml", ("a", 2), ("b", 2))
    fallback = f'<xi:include href="gone"><xi:fallback>{setting("c", 3)}</xi:fallback></xi:include>'
    file = xml("conf/a.xml", ("a", 1), '<xi:include href="more/b.xml"/>', ("b", 1), fallback)
    assert_that(Site.read([file]), equal_to({"a": "2", "b": "1", "c": "3"}))


def test_a_final_property_stands(here):
    first = xml("a.xml", ("fs.default.name", 1, "<final>true</final>"), ("b", 1))
    site = Site.read([first, xml("b.xml", ("fs.defaultFS", 2), ("b", 2))])
    assert_that(site, has_entries({"fs.defaultFS": "1", "b": "2"}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<property>", "a.xml: mismatched tag"),
        ('<xi:include href="gone.xml"/>', "gone.xml: No such file"),
        ('<xi:include href="a.xml"/>', "includes itself"),
    ],
)
def test_a_bad_file(here, content, cause):
    read = calling(Site.read).with_args([xml("a.xml", content)])
    assert_that(read, raises(WordCountError, cause))


@pytest.mark.parametrize("mask", ["027", "0027", "27", "u=rwx,g=rx,o="])
def test_the_umask(mask):
    assert_that(Site({"fs.permissions.umask-mode": mask}).umask, equal_to(0o027))


def test_an_external_entity(here):
    write("more.xml", setting("a", 1))
    kind = '<!DOCTYPE configuration [<!ENTITY more SYSTEM "more.xml">]>'
    file = write("a.xml", f"{kind}<configuration>&more;</configuration>")
    assert_that(Site.read([file]), equal_to({"a": "1"}))


@pytest.mark.parametrize(
    ("name", "addresses"),
    [("host", ["host:8020"]), ("host:1", ["host:1"]), ("Solo", ["s:2"]), ("Ha", ["a:8020", "b:3"])],
)
def test_the_namenodes_behind_a_name(name, addresses):
    site = Site({"dfs.ha.namenodes.Ha": "x, y", "dfs.namenode.rpc-address.Solo": "s:2"})
    site |= {"dfs.namenode.rpc-address.Ha.x": "a", "dfs.namenode.rpc-address.Ha.y": "b:3"}
    assert_that(list(site.namenodes(name, "rpc", 8020).values()), equal_to(addresses))


@pytest.fixture
def mounted(here, monkeypatch):
    links = {"/data": "hdfs://a/d", "/data/old": "hdfs://b/"}
    table = ((f"fs.viewfs.mounttable.all.link.{mount}", to) for mount, to in links.items())
    xml("core-site.xml", ("fs.defaultFS", "viewfs://all/"), *table)
    monkeypatch.setenv("HADOOP_CONF_DIR", str(here))


@pytest.mark.parametrize(
    ("path", "url"),
    [
        ("viewfs://all/data/x", "hdfs://a/d/x"),
        ("viewfs:/data/older", "hdfs://a/d/older"),
        ("hdfs:///data/old/*", "hdfs://b/*"),
        ("hdfs:///data/old", "hdfs://b/"),
    ],
)
def test_viewfs(mounted, path, url):
    assert_that(Location.of(path).url, equal_to(url))


def test_a_path_under_no_mount(mounted):
    locate = calling(Location.of).with_args("hdfs:///x")
    assert_that(locate, raises(WordCountError, "none of the mounts /data, /data/old"))
