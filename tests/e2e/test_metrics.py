"""partd's Prometheus endpoint."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
import unittest
from pathlib import Path

from machine import BUILD, GAME, JOB, NOT_SUPPORTED, ROOT, main
from scraping import ScrapingTest, free_port, metrics_at

FRAMES, BATCH = ("--fps", 50), ("--slowdown", "10%")


class Content(ScrapingTest):
    def test_values_are_the_cards_and_the_jobs(self):
        card, idle = self.add(), self.add(idle_w=40, extra_c=7, delay_s=0)
        blind = self.add(temperature_error=NOT_SUPPORTED, mig=1)
        self.start_serving()
        first = self.scrape()
        self.assertEqual(first.value("gpu_power_watts", gpu=idle.id), 40)
        self.assertEqual(first.value("jobs"), 0)
        job = self.start_job("game", card, FRAMES, GAME, card.named, "--", "9000:4")
        page = self.scrape_until(
            lambda p: (
                p.value("gpu_applied_core_clock_hertz", gpu=card.id) == 1e6 * card.ceiling_mhz
                and p.value("job_estimated_saving_joules") is not None
                and (p.value("job_frames_total") or 0) > 50
            ),
            "a setting and a saving",
        )
        expected = {"core_clock_hertz": 1950e6, "memory_clock_hertz": 9751e6, "temperature_celsius": 46}
        expected |= {
            "utilization_ratio": 0,
            "jobs": 0,
            "held": 0,
            "lost": 0,
            "applied_core_clock_hertz": None,
        }
        self.assertEqual({name: page.value(f"gpu_{name}", gpu=idle.id) for name in expected}, expected)
        energy_j = [p.value("gpu_energy_joules_total", gpu=idle.id) for p in (first, page)]
        seconds = page.value("uptime_seconds") - first.value("uptime_seconds")
        self.assertAlmostEqual(energy_j[1] - energy_j[0], 40 * seconds, delta=40)
        for unknown in ("gpu_temperature_celsius", "gpu_utilization_ratio"):
            self.assertIsNone(page.value(unknown, gpu=blind.id))
        for unknown in ("power_budget_watts", "job_work_total"):
            self.assertIsNone(page.value(unknown))
        self.assertEqual(page.value("job_info", program="game", pid=str(job.pid), kind="frames"), 1)
        self.assertEqual([page.value(f"gpu_{name}", gpu=card.id) for name in ("held", "jobs")], [1, 1])
        self.assertEqual(page.value("job_target_frame_rate_hertz"), 50)
        self.assertAlmostEqual(page.value("job_frame_rate_hertz"), 40, delta=20)
        self.assertLessEqual(page.value("job_late_frames_total"), page.value("job_frames_total"))
        self.assertLessEqual(page.value("job_frames_total"), len(self.frames()) + 1)
        self.assertEqual(page.value("job_power_watts"), page.value("gpu_power_watts", gpu=card.id))
        job.terminate()
        self.scrape_until(lambda p: "part_job_" not in p.text, "the end of the job's series")

    @unittest.skipUnless(
        shutil.which("promtool") or shutil.which("apt-get"), "needs promtool, or apt-get to fetch it"
    )
    def test_promtool_passes_it_whatever_the_names(self):
        found = subprocess.run([ROOT / "scripts/promtool"], check=True, stdout=subprocess.PIPE, text=True)
        cards = self.add(), self.add()
        self.start_serving("[limits]\nbudget_w = 900\nmax_temp_c = 90")
        self.start_job(
            'a"} 1\npart_x{\\\x1b[2J\u009bé', cards[0], FRAMES, GAME, cards[0].named, "--", "9000:4"
        )
        self.start_job(os.fsdecode(b"b\xff"), cards[1], BATCH, JOB, 1, "--", "report:amounts", "9000:20")
        page = self.scrape_until(
            lambda p: p.value("job_work_rate_hertz") and p.value("job_frame_rate_hertz"), "both rates"
        )
        check = subprocess.run(
            [found.stdout.strip(), "check", "metrics"],
            input=page.text,
            text=True,
            capture_output=True,
            check=False,
        )
        self.assertEqual((check.returncode, check.stdout + check.stderr), (0, ""))
        self.assertRegex(
            page.find("job_info", kind="frames")[0][0]["program"], r'^a"\} 1\?part_x\{\\\?\[2J\?+é$'
        )
        self.assertNotRegex(page.text, r"[\x00-\x09\x0b-\x1f\x7f-\x9f]|[{,](job|instance)=")
        self.assertEqual(page.value("power_budget_watts"), 900)
        manual = (ROOT / "docs/metrics.md").read_text()
        self.assertEqual({name for name, _, _ in page.samples if f"`{name}`" not in manual}, set())


class Port(ScrapingTest):
    def listening(self):
        """The TCP addresses that partd listens at, by the kernel's word."""
        own, found = set(), []
        for fd in Path(f"/proc/{self.daemon.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                own.add(os.readlink(fd))
        for table in Path("/proc/net").glob("tcp*"):
            for row in map(str.split, table.read_text().splitlines()[1:]):
                if row[3] == "0A" and f"socket:[{row[9]}]" in own:
                    address, port = row[1].split(":")
                    host = (
                        socket.inet_ntoa(int(address, 16).to_bytes(4, sys.byteorder))
                        if len(address) == 8
                        else address
                    )
                    found.append((host, int(port, 16)))
        return found

    def test_it_is_off_then_on_loopback_and_follows_the_config(self):
        self.start_daemon()
        self.assertEqual(self.listening(), [])
        for host, more in (("127.0.0.1", ""), ("127.0.0.2", "address = 127.0.0.2"), ("127.0.0.1", "")):
            self.port = free_port() if not more else self.port
            self.assertTrue(self.reload(metrics_at(self.port, more)))
            self.assertEqual(self.listening(), [(host, self.port)])
        self.assertEqual(self.scrape().value("jobs"), 0)
        self.assertTrue(self.reload(""))
        self.assertEqual(self.listening(), [])

    def test_a_port_in_use_is_named_and_the_old_one_stays(self):
        port = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        self.write_config(metrics_at(port))
        result = self.part("--config", "partd.conf", executable=BUILD / "partd")
        self.assert_refused(result, 1, f"127.0.0.1 port {port}", "in use")
        self.start_serving()
        self.assertFalse(self.reload(metrics_at(port)))
        self.assertIn("in use", self.log())
        self.assertEqual(self.listening(), [("127.0.0.1", self.port)])

    def test_the_port_can_move_while_a_scrape_waits_for_the_cards(self):
        card = self.add()
        self.start_serving()
        waiting = self.enterContext(socket.create_connection(("127.0.0.1", self.port)))
        waiting.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        self.wait_for(lambda: card.calls, "the card's opening")
        self.port = free_port()
        self.assertTrue(self.reload(metrics_at(self.port)))
        self.scrape_until(lambda p: p.value("gpu_power_watts") == 25, "a reading")


class Clients(ScrapingTest):
    def dial(self, request=b""):
        client = self.enterContext(socket.create_connection(("127.0.0.1", self.port), 30))
        with contextlib.suppress(ConnectionError):
            client.sendall(request)
        return client

    def answer(self, client):
        """All that comes before partd hangs up."""
        text = b""
        with contextlib.suppress(ConnectionError):
            while more := client.recv(65536):
                text += more
        return text

    def test_only_well_formed_requests_for_the_metrics_get_them(self):
        self.start_serving()
        self.assertEqual(
            [self.ask(*words)[0].status for words in (("GET", "/"), ("POST",), ("HEAD",))], [404, 405, 200]
        )
        self.assertIn("text/plain; version=0.0.4", self.ask()[0].getheader("Content-Type"))
        for request in (
            b"\x16\x03\x01\x00\xff\r\n\r\n",
            b"GET /metrics HTTP/9.9\r\n\r\n",
            b"GET /metrics?" + b"a" * 100_000 + b" HTTP/1.0\r\n\r\n",
            b"GET /metrics HTTP/1.0\r\n" + b"a: b\r\n" * 20_000 + b"\r\n",
            b"PUT /metrics HTTP/1.0\r\nContent-Length: 9999999999\r\n\r\n" + b"a" * 100_000,
        ):
            self.assertNotIn(b"part_", self.answer(self.dial(request)))
        self.assertEqual(self.scrape().value("jobs"), 0)

    def test_stalled_clients_are_few_and_make_way(self):
        self.start_serving()
        files = Path(f"/proc/{self.daemon.pid}/fd")
        before = len(list(files.iterdir()))
        stalled = [self.dial(b"GET /met") for _ in range(120)]
        self.assertEqual(self.answer(stalled[0]), b"")
        self.assertLessEqual(len(list(files.iterdir())), before + 32)
        started_s = time.monotonic()
        self.scrape()
        self.assertLess(time.monotonic() - started_s, 20, "it waited for the others' time-outs")

    def test_a_client_that_keeps_trickling_is_cut_off(self):
        self.start_serving()
        client = self.dial(b"GET /metrics HTTP/1.0\r\nA: ")
        with self.assertRaises(ConnectionError):
            for _ in range(300):
                client.sendall(b"a")
                time.sleep(0.1)

    def test_a_flood_shares_one_page_a_second(self):
        self.add()
        self.start_serving()
        self.scrape()
        started_s = time.monotonic()
        pages = set()
        for _ in range(5):
            clients = [self.dial(b"GET /metrics HTTP/1.0\r\n\r\n") for _ in range(40)]
            pages |= {self.answer(client).partition(b"\r\n\r\n")[2] for client in clients}
        self.assertTrue(all(b"part_uptime_seconds" in page for page in pages))
        self.assertLessEqual(len(pages), time.monotonic() - started_s + 2)


if __name__ == "__main__":
    main()
