from concurrent.futures import ThreadPoolExecutor

from scans.ranking import simulator
from tests.drawing import CLEAN, SMUDGED, scanned
from tests.real_desk import Client

NAMES = [f"desk{number}" for number in range(20)]


def test_twenty_reviewers_on_two_servers_take_each_bundle_once(real_desk):
    real_desk.add_staff(**dict.fromkeys(NAMES, "reviewer"))
    real_desk.make_nothing_sure()
    for extra in range(4):
        real_desk.take_in(scanned(SMUDGED) * 40 + scanned(CLEAN) * extra)

    sessions = real_desk.sessions_of(NAMES)

    def work(client):
        answers = [client.save(form) for form in client.cheques()]
        assert [answer.text for answer in answers if answer.status != 200] == []
        return len(answers)

    with real_desk.serving() as one, real_desk.serving() as two, ThreadPoolExecutor(20) as pool:
        clients = [
            Client(server.url, session=session)
            for server, session in zip([one, two] * 10, sessions, strict=True)
        ]
        saves = list(pool.map(work, clients))
    assert sum(saves) == 160
    assert {count % 40 for count in saves} == {0}
    assert "The chain is whole" in real_desk.run("verify").stdout
    assert "ERROR" not in one.log.read_text() + two.log.read_text()
    decisions, cheques_decided, batches = real_desk.shell(
        "print(Decision.objects.count())\n"
        "print(Decision.objects.values('entry').distinct().count())\n"
        "print({(batch.state, batch.decided_count) for batch in Batch.objects.all()})"
    ).splitlines()
    assert decisions == "160"
    assert cheques_decided == "160"
    assert batches == "{('ready', 40)}"


def test_of_racing_uploads_one_is_listed_and_the_others_are_refused(real_desk):
    content = simulator.simulate(25_000, simulator.GOOD)
    with real_desk.serving() as one, real_desk.serving() as two, ThreadPoolExecutor(4) as pool:
        clients = [Client(server.url, "reviewer") for server in (one, two, one, two)]
        files = [content] * 3 + [content.replace(b"\n", b"\r\n")]
        answers = list(pool.map(Client.upload, clients, files))
    assert sorted(answer.status for answer in answers) == [200, 422, 422, 422]
    refused = [answer for answer in answers if "already uploaded as batch" in answer.text]
    assert len(refused) == 3
    assert real_desk.shell("print(Batch.objects.count(), Entry.objects.count())") == "1 25000"
