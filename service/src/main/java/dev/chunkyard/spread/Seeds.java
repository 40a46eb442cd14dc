package dev.chunkyard.spread;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Striped;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.catalogue.SnapshotTable;
import dev.chunkyard.catalogue.Staging;
import dev.chunkyard.cluster.TreeFetch;
import dev.chunkyard.command.AddSeed;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.CopyRequest;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.SnapshotKey;
import dev.chunkyard.command.Template;
import dev.chunkyard.command.TemplateState;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.transfer.StagingArea;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.InstantSource;
import java.util.UUID;
import java.util.concurrent.locks.Lock;

/**
 * This group's copies of other groups' templates. Each is a hidden snapshot that is named by its content, so all clones of one
 * template here share its files. A clone keeps those when the seed expires.
 */
public final class Seeds {
    private final Striped<Lock> fetches = Striped.lock(64);
    private final Leaders leaders;
    private final StagingArea area;
    private final SnapshotTable table;

    private final Proposer proposer;
    private final InstantSource clock;
    private final Counter fetched;

    public Seeds(
            Leaders leaders,
            StagingArea area,
            SnapshotTable table,
            Proposer proposer,
            InstantSource clock,
            MeterRegistry registry) {
        this.leaders = leaders;
        this.area = area;
        this.table = table;

        this.proposer = proposer;
        this.clock = clock;
        fetched = Counter.builder("chunkyard.cluster.seeds")
                .description("Times that a template was copied from another group")
                .register(registry);
    }

    /** The seed of a template that lies at a slot, and was just found to be in this state. */
    Snapshot of(Template template, int slot, TemplateState state) throws IOException {
        try (var _ = Locked.hold(fetches.get(template))) {
            if (!state.getFingerprint().isEmpty() && table.find(key(template, state)) instanceof Snapshot seed)
                return seed;
            area.backpressure().checkDisk();
            return leaders.call(slot, leader -> fetch(template, leader));
        }
    }

    private Snapshot fetch(Template template, Peers.Seen source) throws IOException {
        try (Staging.Folder staged = area.folders().newFolder()) {
            TemplateState state = TreeFetch.into(
                            area.volume(),
                            staged.path(),
                            leaders.peers(),
                            source,
                            CopyRequest.newBuilder().setTemplate(template),
                            _ -> area.backpressure().checkDisk())
                    .getTemplate();
            fetched.increment();
            SnapshotKey key = key(template, state);
            if (table.find(key) instanceof Snapshot seed) return seed;
            UUID folder = UUID.randomUUID();
            try (var _ = area.folders().keepFor(folder, staged)) {
                proposer.commit(Command.newBuilder()
                        .setAddSeed(AddSeed.newBuilder()
                                .setFolder(Fields.of(folder))
                                .setStaged(true)
                                .setKey(key)
                                .setTakenMillis(clock.millis())
                                .putAllSky(state.getSkyMap())));
            }
            return requireNonNull(table.find(key));
        }
    }

    private static SnapshotKey key(Template template, TemplateState state) {
        UUID owner = UUID.nameUUIDFromBytes(
                (Fields.id(state.getWorld()) + "/" + template.getSnapshot()).getBytes(StandardCharsets.UTF_8));
        return Fields.snapshot(
                owner, state.getFingerprint().isEmpty() ? UUID.randomUUID().toString() : state.getFingerprint());
    }
}
