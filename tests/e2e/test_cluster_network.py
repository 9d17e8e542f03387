"""Ranks on nodes with their own networks, host names and clocks, which meet over TCP on a bridge."""

import os
import signal
import subprocess
import unittest
from pathlib import Path

from machine import main
from ranks import SCENE, ClusterTest

NODES = 4
# Stands in for ssh. The last words are a shell command.
AGENT = """#!/bin/sh
node=$(cat "$STANDIN_DIR/$1.pid") || exit 255
shift
rm "$STANDIN_DIR/$node.stumbles" 2>/dev/null && exit 255
exec nsenter --target "$node" --net --uts --time sh -c "$*"
"""


def run_in(pid, script):
    subprocess.run(["nsenter", "--target", str(pid), "--net", "--uts", "sh", "-ec", script], check=True)


def has_namespaces():
    probe = "unshare --net --time --fork ip link add name one type veth peer name other"
    return subprocess.run(probe.split(), capture_output=True, check=False).returncode == 0


@unittest.skipUnless(has_namespaces(), "network and time namespaces need root")
class Network(ClusterTest):
    def new_namespaces(self, ahead_s):
        """Returns a process that holds them."""
        command = f"unshare --net --uts --time --monotonic {ahead_s} --fork --kill-child sh -c".split()
        holder = subprocess.Popen([*command, "echo $$; exec sleep 600"], stdout=subprocess.PIPE)
        self.enterContext(holder)
        self.addCleanup(holder.kill)
        return int(holder.stdout.readline())

    def setUp(self):
        super().setUp()
        self.switch = self.new_namespaces(0)
        run_in(self.switch, "ip link add name hub type bridge; ip link set hub up")
        self.nodes = [self.new_namespaces(1000 * index) for index in range(NODES)]
        for index, pid in enumerate(self.nodes):
            run_in(self.switch, f"ip link add name port{index} type veth peer name eth0 netns {pid}")
            run_in(self.switch, f"ip link set port{index} master hub up")
            run_in(pid, f"hostname node{index}; ip address add 192.0.2.{index + 1}/24 dev eth0")
            run_in(pid, "ip link set lo up; ip link set eth0 up")
            (self.folder / f"node{index}.pid").write_text(str(pid))
        (self.folder / "agent").write_text(AGENT)
        (self.folder / "agent").chmod(0o755)
        self.env |= {
            "OMPI_MCA_plm_rsh_agent": str(self.folder / "agent"),
            "OMPI_MCA_if_base_do_not_resolve": "1",
        }
        self.on_first_node = ("nsenter", "--target", self.nodes[0], "--net", "--uts", "--time")

    def begin_on_nodes(self, *words, count, hosts="here/node0,here/node1,there/node2:2,there/node3"):
        words = (*SCENE, "--target-fps", 40, "--hosts", hosts, *words)
        return self.begin_sequence(*words, count=count, before=self.on_first_node)

    def kill_node(self, index):
        network = os.readlink(f"/proc/{self.nodes[index]}/ns/net")
        for pid in [
            pid for pid in self.processes() if Path(f"/proc/{pid}/ns/net").readlink() == Path(network)
        ]:
            os.kill(pid, signal.SIGKILL)

    def test_a_cut_link_costs_no_frame(self):
        job = self.begin_on_nodes("--key", self.write_key("key"), count=80)
        self.wait_for_saved(10)
        run_in(self.switch, "ip link set port2 down")
        self.finish(job)
        self.assert_sequence_is_right(*SCENE, count=80)
        summary = self.summary()
        self.assertEqual([node["host"] for node in summary["nodes"] if node["lost"]], ["node2", "node2"])
        self.assertTrue(all(node["share"] > 0 for node in summary["nodes"]))
        # The clocks are a thousand seconds apart.
        self.assertTrue(0 < summary["clock_doubt_ms"] < 100)
        self.assertLess(summary["release_spread_ms"]["p50"], 100)

    def test_a_restart_leaves_out_the_node_that_has_died_but_not_one_that_fails_once(self):
        job = self.begin_on_nodes("--checkpoint-every", 0, count=60, hosts="node2,node1,node0:2")
        self.kill_node(1)
        (self.folder / "node1.pid").unlink()
        (self.folder / f"{self.nodes[2]}.stumbles").touch()
        self.wait_for_saved(5)
        self.signal_rank(0, signal.SIGKILL)
        self.finish(job)
        self.assert_sequence_is_right(*SCENE, count=60)
        self.assertIn("node1 does not answer", self.output())
        self.assertEqual([node["host"] for node in self.summary()["nodes"]], ["node2", "node0", "node0"])

    def test_a_coordinator_that_is_cut_off_gives_way(self):
        job = self.begin_on_nodes(count=5000, hosts="node1,node0")
        job.send_signal(signal.SIGSTOP)
        supervisor = int(Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()[0])
        os.kill(
            supervisor, signal.SIGSTOP
        )  # or it would kill the coordinator, which is only its descendant here
        self.wait_for(lambda: not self.pids_of(0), "the coordinator's end")

    def test_a_host_that_cannot_be_reached_fails_the_start(self):
        self.refused(
            1, "the job could not start", *SCENE, "--hosts", "node0,node9", before=self.on_first_node
        )
        self.assertIn("mpirun: ", self.output())


if __name__ == "__main__":
    main()
