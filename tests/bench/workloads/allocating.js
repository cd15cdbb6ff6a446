// The workload of tests/bench/allocation.py, for V8.
const fs = require("node:fs");
const session = new (require("node:inspector").Session)();

const sink = new Array(1000).fill(null), command = Buffer.alloc(1);

function batch() {
    for (let i = 0; i < 100_000; i++)
        sink[i % sink.length] = i % 2 ? new Array(2) : new Array(36);
}

session.connect();
while (fs.readSync(0, command)) {
    if (command.toString() === "+") {
        session.post("HeapProfiler.startSampling", {
            includeObjectsCollectedByMajorGC: true, includeObjectsCollectedByMinorGC: true });
    } else if (command.toString() === "-") {
        session.post("HeapProfiler.stopSampling");
    } else {
        const start = process.cpuUsage();
        batch();
        const { user, system } = process.cpuUsage(start);
        fs.writeSync(1, `{"cpu_ns": ${(user + system) * 1000}, "pauses": {}}\n`);
    }
}
