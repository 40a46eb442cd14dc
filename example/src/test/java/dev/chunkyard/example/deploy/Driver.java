package dev.chunkyard.example.deploy;

import java.io.IOException;

/** Runs workloads that share volumes and find each other by name. Closing it ends them all. */
interface Driver extends AutoCloseable {
    /** Starts a workload, and does not wait for it. */
    Running start(Workload workload) throws IOException;

    /** Runs a workload to its end, which must be a success. */
    void run(Workload workload) throws IOException;

    @Override
    void close();
}
