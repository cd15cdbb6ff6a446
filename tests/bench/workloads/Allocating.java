import java.lang.management.ManagementFactory;
import jdk.jfr.Recording;

/** The workload of tests/bench/allocation.py, for HotSpot. */
public class Allocating {
    static final Object[] sink = new Object[1000];

    static void batch() {
        for (int i = 0; i < 100_000; i++)
            sink[i % sink.length] = new long[i % 2 == 0 ? 6 : 40];
    }

    public static void main(String[] args) throws Exception {
        Recording recording = null;
        for (int command; (command = System.in.read()) >= 0;) {
            if (command == '+') {
                recording = new Recording();
                recording.enable("jdk.ObjectAllocationInNewTLAB").withStackTrace();
                recording.enable("jdk.ObjectAllocationOutsideTLAB").withStackTrace();
                recording.start();
            } else if (command == '-') {
                recording.close();
            } else {
                long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
                batch();
                long ns = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start;
                System.out.println("{\"cpu_ns\": " + ns + ", \"pauses\": {}}");
            }
        }
    }
}
