package dev.chunkyard.commit;

import com.google.common.util.concurrent.Striped;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.command.Command;
import dev.chunkyard.log.CommandLog;
import dev.chunkyard.schedule.Futures;
import dev.chunkyard.schedule.Locked;
import dev.chunkyard.state.Claim;
import dev.chunkyard.state.StateMachine;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The way into the log, which is open only while this node leads. Each call returns once its command is applied. */
public final class Proposer {
    /** The term in which a name was checked. A split, which may take the name away, lies between two terms. */
    private static final ScopedValue<PendingWrites> TERM = ScopedValue.newInstance();

    private volatile @Nullable PendingWrites pending;
    private final Striped<Lock> names = Striped.lock(1024);
    private final CommandLog log;
    private final StateMachine.Tables tables;
    private final Catalogue catalogue;
    private final InstantSource clock;
    private final ReadPromises promises;

    public Proposer(CommandLog log, StateMachine.Tables tables, Catalogue catalogue, InstantSource clock) {
        this.log = log;
        this.tables = tables;
        this.catalogue = catalogue;
        this.clock = clock;
        promises = new ReadPromises(log.isShared());
    }

    /** Only once every command of an earlier term is applied. */
    public void start() {
        promises.start();
        pending = new PendingWrites(tables);
    }

    public void stop() {
        if (pending instanceof PendingWrites ended) ended.drop();
        pending = null;
        promises.stop();
    }

    ReadPromises promises() {
        return promises;
    }

    /** This term's. One request must keep to one. */
    public PendingWrites pending() throws IOException {
        log.checkWritable();
        if (TERM.isBound()) return TERM.get();
        if (pending instanceof PendingWrites current) return current;
        throw PendingWrites.notLeading();
    }

    /** As {@link CommandLog#confirm}. */
    public void confirm() throws IOException {
        log.confirm();
    }

    /** As {@link #pending()}, for a command that will name a world. */
    public PendingWrites pending(World world) throws IOException {
        PendingWrites current = pending();
        world.checkPresent();
        catalogue.register(world);
        return current;
    }

    /** Proposes under {@link #withName}. */
    public interface Naming {
        boolean commit() throws IOException;
    }

    /**
     * Runs what gives a world a name, or a name to another group, while this group has the name. A command that outlives its
     * call has ended the term, and the next begins only once it is applied.
     */
    @CanIgnoreReturnValue
    public boolean withName(String name, Naming naming) throws IOException {
        PendingWrites term = pending();
        try (var _ = Locked.hold(names.get(name))) {
            if (!tables.placement().has(name)) throw World.elsewhere(name);
            return ScopedValue.where(TERM, term).call(naming::commit);
        }
    }

    /** Commits a command that needs no world to stay as it is, and returns whether it had an effect. */
    @CanIgnoreReturnValue
    public boolean commit(Command.Builder command) throws IOException {
        return await(pending().append(prepare(command)));
    }

    /** Commits a command that reads a world. */
    @CanIgnoreReturnValue
    public boolean commit(World world, Command.Builder command) throws IOException {
        PendingWrites term = pending(world);
        CompletableFuture<Boolean> applied;
        try (var _ = term.keepRules(world.id())) {
            term.checkWritable(world);
            applied = term.append(prepare(command));
        }
        return await(applied);
    }

    /** Commits a command that changes how saves are judged. None is ordered until it is applied. */
    public void commitRule(World world, Command.Builder command, Predicate<PendingWrites> wanted) throws IOException {
        PendingWrites term = pending(world);
        try (var _ = promises.announce(world);
                var _ = term.changeRules(world.id())) {
            term.checkWritable(world);
            if (wanted.test(term)) await(term.append(prepare(command)));
        }
    }

    /** Commits a command that renames or deletes a world, unless that is claimed. */
    public boolean commitMove(World world, Command.Builder command) throws IOException {
        try (var _ = promises.announce(world)) {
            return await(orderMove(world, command));
        }
    }

    private CompletableFuture<Boolean> orderMove(World world, Command.Builder command) throws IOException {
        PendingWrites term = pending(world);
        try (var _ = term.changeRules(world.id())) {
            term.checkWritable(world);
            checkUnclaimed(term, world);
            return term.orderMove(world, prepare(command));
        }
    }

    public static void checkUnclaimed(PendingWrites term, World world) {
        if (term.claims(world.id()).first(_ -> true) instanceof Claim claim)
            throw new Refusal(
                    Refusal.Kind.CLAIMED,
                    world + " is claimed by shard " + Names.quote(claim.holder()) + "; see `chunkyard claims`");
    }

    public CommandLog.Proposal prepare(Command.Builder command) {
        return log.prepare(command.setAtMillis(clock.millis()).build(), null);
    }

    /** Waits for what was ordered.  */
    @CanIgnoreReturnValue
    public boolean await(CompletableFuture<Boolean> applied) throws IOException {
        log.push();
        return Futures.await(applied);
    }
}
