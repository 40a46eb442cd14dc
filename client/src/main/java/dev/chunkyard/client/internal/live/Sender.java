package dev.chunkyard.client.internal.live;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.chunkyard.client.Conflict;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.UnavailableException;
import dev.chunkyard.client.internal.replica.Batch;
import dev.chunkyard.client.internal.replica.Replica;
import dev.chunkyard.client.internal.rpc.Link;
import dev.chunkyard.client.internal.rpc.Refusals;
import dev.chunkyard.client.internal.rpc.SaveChannel;
import dev.chunkyard.client.internal.rpc.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends the outbox's ticks in order, one batch at a time, and between batches fetches the world's tags when they change. */
final class Sender {
    private static final Duration RETRY = Duration.ofSeconds(2);
    private static final Logger LOG = LoggerFactory.getLogger(Sender.class);

    private record Flight(Outbox.Ticks ticks, Batch batch) {}

    private final Link link;
    private final SaveChannel saves;
    private final Target target;
    private final Outbox outbox;
    private final Adoptions adoptions;
    private final Runnable fetchTags;
    private final ReentrantLock sending = new ReentrantLock(true);
    private final AtomicBoolean running = new AtomicBoolean();
    private final AtomicBoolean tagsChanged = new AtomicBoolean();
    private volatile @Nullable Flight flight;
    private volatile boolean stopped;

    Sender(Link link, SaveChannel saves, Target target, Outbox outbox, Adoptions adoptions, Runnable fetchTags) {
        this.link = link;
        this.saves = saves;
        this.target = target;
        this.outbox = outbox;
        this.adoptions = adoptions;
        this.fetchTags = fetchTags;
    }

    void tagsChanged() {
        tagsChanged.set(true);
        start();
    }

    /** Has whatever waits sent in the background, for as long as that takes. */
    void start() {
        if (stopped) failAtomicSteps();
        else if (hasWork() && running.compareAndSet(false, true)) Thread.startVirtualThread(this::sendUntilDone);
    }

    /** Returns once every tick that has ended is answered, and any news of the tags is in. */
    void flush() {
        long tick = outbox.lastSealed();
        do {
            if (!Waits.holding(sending, link.patience().toNanos(), () -> step(tick)))
                throw new UnavailableException(
                        "Could not save " + target + ": an earlier save has no answer yet", null);
        } while (!outbox.isAnswered(tick));
    }

    void stop() {
        stopped = true;
        failAtomicSteps();
        if (flight instanceof Flight last) last.batch().abandon();
    }

    private boolean hasWork() {
        return !stopped && !link.isClosed() && (tagsChanged.get() || !outbox.isAnswered(outbox.lastSealed()));
    }

    private void sendUntilDone() {
        String logged = null;
        try {
            while (hasWork()) {
                sending.lock();
                try {
                    step(outbox.lastSealed());
                    continue;
                } catch (RuntimeException e) {
                    if (!Objects.equals(logged, e.getMessage()) && hasWork())
                        LOG.error("Edits of {} are not saved yet, and will be sent again", target, e);
                    logged = e.getMessage();
                } finally {
                    sending.unlock();
                }
                Uninterruptibles.sleepUninterruptibly(RETRY);
            }
        } finally {
            running.set(false);
        }
        start();
    }

    /** Tags have no versions, so only while no save is in doubt is it known which edits a fetch holds. */
    private void step(long upTo) {
        try {
            if (!outbox.isAnswered(upTo) || isInDoubt()) send();
        } catch (RefusedException e) {
            if (!isInDoubt()) refreshTags();
            throw e;
        }
        refreshTags();
    }

    private boolean isInDoubt() {
        return flight instanceof Flight open && open.batch().isInDoubt();
    }

    private void refreshTags() {
        if (!tagsChanged.getAndSet(false)) return;
        try {
            fetchTags.run();
        } catch (RuntimeException e) {
            tagsChanged.set(true);
            throw e;
        }
    }

    private void send() {
        Flight sent = flight;
        if (sent == null) flight = sent = prepare(requireNonNull(outbox.take()));
        try {
            sent.batch().send();
        } catch (RefusedException e) {
            giveUpAtomicSteps(sent, e);
            throw e;
        } finally {
            sent.batch().replicas().forEach(adoptions::add);
        }
        // A tick may have taken these conflicts and not yet told of them.
        for (Outbox.Step step : sent.ticks().steps())
            step.edits.stream()
                    .filter(edit -> !edit.conflicts().isEmpty())
                    .forEach(edit -> adoptions.addUndone(edit.replica()));
        flight = null;
        outbox.answered(sent.ticks());
        sent.ticks().steps().forEach(step -> step.answered.complete(null));
    }

    private Flight prepare(Outbox.Ticks ticks) {
        List<Batch.Entry> entries = new ArrayList<>();
        int group = 0;
        for (Outbox.Step step : ticks.steps()) {
            group++;
            for (Replica.Pending edit : step.edits) {
                edit.replica().compare();
                if (edit.replica().takeReservedTags() instanceof RefusedException reserved)
                    LOG.error("{}", reserved.getMessage());
                entries.add(new Batch.Entry(edit, step.kind == Outbox.Kind.PLAIN ? 0 : group));
            }
            if (step.kind == Outbox.Kind.ATOMIC
                    && step.edits.stream().anyMatch(edit -> !edit.conflicts().isEmpty()))
                step.edits.forEach(edit -> edit.replica().withdraw(edit, Conflict.Reason.TOO_LARGE));
            step.edits.forEach(edit -> adoptions.add(edit.replica()));
        }
        return new Flight(ticks, new Batch(saves, target, entries));
    }

    /** The server will not take edits for now. Others may wait for that to change, but a trade needs its outcome. */
    private void giveUpAtomicSteps(Flight sent, RefusedException cause) {
        atomic(outbox.steps()).forEach(step -> withdraw(step, cause));
        UnavailableException unknown =
                new UnavailableException("It is unknown whether these edits are stored. " + cause.getMessage(), cause);
        for (Outbox.Step step : atomic(sent.ticks().steps())) {
            if (!sent.batch().isInDoubt()) withdraw(step, Refusals.isForgotten(cause) ? unknown : cause);
            else if (Refusals.isGone(cause)) step.answered.completeExceptionally(unknown);
        }
    }

    private void withdraw(Outbox.Step step, RuntimeException cause) {
        step.edits.forEach(edit -> edit.replica().compare());
        if (step.edits.stream().noneMatch(Replica.Pending::isUnanswered)) {
            step.answered.complete(null);
            return;
        }
        for (Replica.Pending edit : step.edits) {
            edit.replica().withdraw(edit, null);
            adoptions.addUndone(edit.replica());
        }
        step.answered.completeExceptionally(cause);
    }

    private void failAtomicSteps() {
        Stream.concat(
                        atomic(outbox.steps()).stream(),
                        flight instanceof Flight open ? atomic(open.ticks().steps()).stream() : Stream.of())
                .forEach(step -> step.answered.completeExceptionally(new UnavailableException(
                        "The instance of " + target + " ended before it was known whether these edits are stored",
                        null)));
    }

    private static List<Outbox.Step> atomic(List<Outbox.Step> steps) {
        return steps.stream()
                .filter(step -> step.kind == Outbox.Kind.ATOMIC && !step.answered.isDone())
                .toList();
    }
}
