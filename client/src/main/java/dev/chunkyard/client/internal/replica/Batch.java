package dev.chunkyard.client.internal.replica;

import com.google.common.collect.Lists;
import dev.chunkyard.client.Conflict;
import dev.chunkyard.client.RefusedException;
import dev.chunkyard.client.internal.rpc.Refusals;
import dev.chunkyard.client.internal.rpc.SaveChannel;
import dev.chunkyard.client.internal.rpc.Target;
import dev.chunkyard.client.internal.rpc.Write;
import dev.chunkyard.format.Limits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Edits that go to the server together, in one request if its limits allow. Anyone who needs their answers may call
 * {@link #send}, also after a failure: a request whose outcome is unknown goes again unchanged.
 */
public final class Batch {
    /** Neighbours with one {@code group} other than 0 are stored whole or not at all. */
    public record Entry(Replica.Pending edit, int group) {}

    private static final Logger LOG = LoggerFactory.getLogger(Batch.class);

    private final SaveChannel saves;
    private final Target target;
    private final Set<Replica> replicas = new LinkedHashSet<>();
    private final ReentrantLock sending = new ReentrantLock();
    private final Deque<List<Entry>> parts = new ArrayDeque<>();

    /** For the first of the parts. */
    private volatile SaveChannel.@Nullable Request request;

    public Batch(SaveChannel saves, Target target, List<Entry> entries) {
        this.saves = saves;
        this.target = target;
        entries.forEach(entry -> replicas.add(entry.edit().replica()));
        parts.add(entries);
    }

    public Set<Replica> replicas() {
        return replicas;
    }

    /** Whether the server may have stored edits whose answer has not come. */
    public boolean isInDoubt() {
        return request != null;
    }

    /** Returns once every edit is answered, or refused for its size. */
    public void send() {
        sending.lock();
        try {
            while (!parts.isEmpty()) sendPart();
        } finally {
            sending.unlock();
        }
    }

    /** For a batch that will never be sent again. */
    public void abandon() {
        if (request instanceof SaveChannel.Request open) open.abandon();
    }

    private void sendPart() {
        SaveChannel.Request open = request;
        if (open == null) {
            List<Entry> part = parts.pop().stream()
                    .filter(entry -> entry.edit().isUnanswered())
                    .toList();
            if (part.size() > Limits.BATCH_CHUNKS) {
                split(part, "a batch may hold at most " + Limits.BATCH_CHUNKS + " chunks");
                return;
            }
            if (part.isEmpty()) return;
            parts.push(part);
            request = open = saves.newRequest(
                    target, Lists.transform(part, entry -> entry.edit().write(entry.group())));
        }
        try {
            List<Write.Answer> answers = open.send();
            request = null;
            settle(parts.pop(), answers);
        } catch (RefusedException e) {
            if (open.isRefused()) request = null;
            if (!open.isRefused() || !Refusals.isTooLarge(e)) throw e;
            split(parts.pop(), String.valueOf(e.getMessage()));
        }
    }

    /** Halves a part, between groups. What cannot be halved is refused. */
    private void split(List<Entry> part, String problem) {
        int middle = IntStream.range(1, part.size())
                .filter(i -> part.get(i).group() == 0
                        || part.get(i).group() != part.get(i - 1).group())
                .boxed()
                .min(Comparator.comparingInt(i -> Math.abs(2 * i - part.size())))
                .orElse(0);
        if (middle == 0) {
            LOG.warn("Edits of {} cannot be stored: {}", part.getFirst().edit().replica(), problem);
            part.forEach(entry -> entry.edit().replica().withdraw(entry.edit(), Conflict.Reason.TOO_LARGE));
        } else {
            parts.push(part.subList(middle, part.size()));
            parts.push(part.subList(0, middle));
        }
    }

    private void settle(List<Entry> part, List<Write.Answer> answers) {
        Map<Integer, Conflict.Reason> causes = new HashMap<>();
        for (int i = 0; i < part.size(); i++) {
            if (reason(answers.get(i)) != Conflict.Reason.CHANGED)
                causes.putIfAbsent(part.get(i).group(), reason(answers.get(i)));
        }
        List<Entry> again = new ArrayList<>();
        for (int i = 0; i < part.size(); i++) {
            Replica.Pending edit = part.get(i).edit();
            Write.Answer answer = answers.get(i);
            switch (answer.outcome()) {
                case MERGED, CLAIMED, FENCED -> edit.replica().answered(edit, answer, reason(answer));
                case ABORTED ->
                    edit.replica()
                            .answered(
                                    edit,
                                    answer,
                                    causes.getOrDefault(part.get(i).group(), Conflict.Reason.CHANGED));
                case MISSING -> {
                    edit.replica().missing(edit);
                    if (part.get(i).group() == 0) again.add(part.get(i));
                    else edit.replica().withdraw(edit, Conflict.Reason.CHANGED);
                }
                case DAMAGED, TOO_LARGE -> {
                    LOG.error("Edits are undone: {}", answer.problem());
                    // Where new content lacks the chunk, the server has no values to refuse the edit with.
                    boolean superseded = answer.outcome() == Write.Outcome.TOO_LARGE
                            && answer.rollbacks() > edit.stamp().rollbacks();
                    edit.replica().withdraw(edit, superseded ? Conflict.Reason.CHANGED : reason(answer));
                }
            }
        }
        if (!again.isEmpty()) parts.push(again);
    }

    private static Conflict.Reason reason(Write.Answer answer) {
        return switch (answer.outcome()) {
            case MERGED, ABORTED, MISSING -> Conflict.Reason.CHANGED;
            case CLAIMED -> Conflict.Reason.CLAIMED;
            case FENCED -> Conflict.Reason.CLAIM_LOST;
            case DAMAGED -> Conflict.Reason.DAMAGED;
            case TOO_LARGE -> Conflict.Reason.TOO_LARGE;
        };
    }
}
