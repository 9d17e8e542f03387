"""Clients that break partd's protocol, beside one that keeps to it."""

import contextlib
import json
import os
import threading
import time

from daemon import ADMITS_GROUP, ALICE, BOB, DaemonTest
from machine import main


def line(request, **arguments):
    return json.dumps({"version": 1, "request": request} | arguments).encode() + b"\n"


class BadClients(DaemonTest):
    def setUp(self):
        super().setUp()
        self.card, self.spare = self.add(), self.add(memory_w=40)
        self.start_daemon(
            ADMITS_GROUP + f"[card {self.spare.id}]\nmin_core_mhz = 1000\nmax_power_limit_w = 250\n"
        )
        self.good = self.connect()
        self.good.govern(self.card, core_mhz=1200)
        self.wait_for(self.card.changed, "the good client's setting")

    def assert_unharmed(self):
        self.good.send("want", card=self.card.id, limits={"core_mhz": 1500})
        self.wait_for(lambda: self.card.ceiling_mhz == 1500, "the good client's next setting")
        self.assertEqual(self.values(self.card, "lock"), [1200, 1500])
        self.assertEqual(self.writes(self.card, "reset"), [])

    def assert_dropped(self, client, phrase):
        while (reply := client.reply()) and reply["reply"] is not None:
            pass
        self.assertIn(phrase, (reply or {}).get("message", "no cause"))
        self.assertIsNone(client.reply())

    def test_what_is_no_request_ends_the_connection_with_its_cause(self):
        for data, phrase in (
            (b"\x00\xff\xfe\n", "no JSON object"),
            (b"[1]\n", "no JSON object"),
            (b"[" * 8000 + b"\n", "no JSON object"),
            (b'{"request": "hello"}\n', 'needs "version"'),
            (b'{"version": 2, "request": "hello"}\n', "version 1"),
            (b"x" * 20000, "too long"),
            (line("report"), "only a job"),
            (line("want", card=self.card.id, limits={"core_mhz": 700}), "does not govern"),
        ):
            with self.subTest(phrase):
                client = self.connect()
                client.socket.sendall(data)
                self.assert_dropped(client, phrase)
        for limits in ({"core_mhz": -1}, {"core_mhz": "700"}, {"power_limit_w": 1e300}, None):
            client = self.connect()
            client.govern(self.spare)
            client.send("want", card=self.spare.id, limits=limits)
            self.assert_dropped(client, "positive number")
        self.assertEqual(self.status()["clients_dropped"], 12)
        self.assert_unharmed()

    def test_a_request_that_cannot_be_met_is_refused_and_the_client_stays(self):
        client = self.connect()
        for request, arguments, kind in (
            ("run", {"command": "true"}, "unsupported"),
            ("claim", {"card": "../../cards", "purpose": "look"}, "invalid"),
            ("claim", {"card": "GPU-none", "purpose": "look"}, "missing"),
            ("claim", {"card": "0000:99:00.0", "purpose": "look"}, "missing"),
            ("claim", {"card": self.card.id, "purpose": "own"}, "invalid"),
            ("claim", {"card": self.card.id, "purpose": "govern"}, "invalid"),
            ("job", {"program": "x", "priority": 1e9}, "invalid"),
            ("job", {"program": 7}, "invalid"),
        ):
            self.assertEqual(client.ask(request, **arguments).get("error"), kind, arguments)
        self.assertEqual([card["id"] for card in client.ask("status")["cards"]], [self.card.id])
        self.assert_unharmed()

    def test_wishes_are_held_to_the_floors_and_ceilings(self):
        client = self.connect()
        offered = client.govern(self.spare, core_mhz=1, power_limit_w=349)
        self.assertEqual((offered["core_steps_mhz"][0], offered["owner"]["power_limit_w"]), (1005, 250))
        self.wait_for(lambda: (self.spare.ceiling_mhz, self.spare.cap_w) == (1005, 250), "the bounds")
        self.assertTrue(self.reload(ADMITS_GROUP + "[cards]\nmin_core_mhz = 1100\n"))
        self.wait_for(lambda: (self.spare.ceiling_mhz, self.spare.cap_w) == (1110, 300), "the new bounds")
        self.assertLessEqual(max(self.values(self.spare, "cap")), 300)

    def test_slow_and_silent_clients_are_dropped(self):
        silent, trickling = self.connect(), self.connect()
        with contextlib.suppress(OSError):
            for byte in line("hello" * 40):
                trickling.socket.send(bytes([byte]))
                time.sleep(0.1)
        self.assert_dropped(trickling, "did not finish")
        self.assert_unharmed()
        self.assert_dropped(silent, "fallen silent")

    def test_a_client_that_floods_or_never_reads_is_dropped(self):
        flooding = self.connect()
        flooding.ask("job", program="flood")
        with contextlib.suppress(OSError):
            flooding.socket.sendall(line("report") * 100000)
        self.assert_dropped(flooding, "too many requests")
        for number in range(30):
            self.connect().ask("job", program=f"{number:0100}")
        deaf = self.connect()
        deaf.socket.sendall(line("status") * 100)
        self.wait_for_log("does not read")
        self.assert_unharmed()

    def test_one_users_flood_of_connections_shuts_out_nobody_else(self):
        self.open_to_users()
        held = [self.connect(BOB) for _ in range(256)]
        for client in held:
            client.ask("job", program="idle")
        self.assertIn("too many connections from this user", self.connect(BOB).ask("hello")["message"])
        asking = threading.Thread(target=lambda: [client.ask("status") for client in held * 2])
        asking.start()
        self.assertIn("jobs", self.connect(ALICE).ask("status"))
        self.assert_unharmed()
        asking.join()

    def test_a_burst_of_requests_for_a_long_status_is_answered_from_few_copies(self):
        clients = [self.connect() for _ in range(70)]
        for client in clients:
            client.send("job", program="idle")
        for client in clients:
            client.reply()
        for client in clients:
            client.send("status")
        ages_s = {client.reply()["uptime_s"] for client in clients}
        self.assertLessEqual(len(ages_s), 1 + (max(ages_s) - min(ages_s)) / 0.25)

    def test_claims_on_a_driver_that_hangs_cannot_pile_up_threads(self):
        hanging = self.sysfs / "class/drm/card9/device/uevent"
        hanging.parent.mkdir(parents=True)
        os.mkfifo(hanging)
        for number in range(80):
            client = self.connect()
            client.send("claim", card=f"0000:99:{number:02}.0", purpose="look")
        self.assertIn("still looking", client.reply()["message"])
        self.assert_unharmed()

    def test_a_programs_name_stays_plain_text(self):
        self.connect().ask("job", program="a\x1b[2J\npartd: forged\u009b\u202e")
        self.wait_for_log("job 2")
        for text in (self.log(), self.status()["jobs"][-1]["program"]):
            self.assertNotRegex(text, "[\x1b\u009b]|\npartd: forged")


if __name__ == "__main__":
    main()
