package dev.chunkyard.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One worker and a clock that only the tasks move, so that the order is exact. */
class WorkersTest {
    private final AtomicLong nanos = new AtomicLong();
    private final Workers workers = new Workers(1, nanos::get, new SimpleMeterRegistry());
    private final Workers.Account a = new Workers.Account();
    private final Workers.Account b = new Workers.Account();
    private final Workers.Account saves = new Workers.Account(Workers.Kind.LARGE_SAVES);
    private final Phaser unfinished = new Phaser(1);
    private final StringBuilder order = new StringBuilder();

    @AfterEach
    void close() {
        workers.close();
    }

    @Test
    void accountsShareTimeAndNotTurns() {
        queued(() -> {
            submit(a, 'a', 3, 31);
            submit(b, 'b', 9, 10);
        });
        assertThat(order).hasToString("abbbbabbbabb");
    }

    @Test
    void aShortTaskDoesNotWaitBehindAnotherAccountsBacklog() {
        queued(() -> {
            submit(a, 'a', 100, 10);
            submit(b, 'b', 1, 10);
        });
        assertThat(order.indexOf("b")).isEqualTo(1);
    }

    @Test
    void anAccountThatWasIdleCannotSpendThatTimeInOneBurst() {
        queued(() -> submit(a, 'a', 100, 10));
        order.setLength(0);
        queued(() -> {
            submit(a, 'a', 5, 10);
            submit(b, 'b', 5, 10);
        });
        assertThat(order.toString()).hasSize(10).doesNotContain("bbb");
    }

    @Test
    void mapKeepsTheOrderAndFailsOnlyOnceEverySliceHasEnded() throws IOException {
        List<Integer> items = IntStream.range(0, 10).boxed().toList();
        assertThat(workers.map(a, items, 3, item -> item)).isEqualTo(items);

        assertThatThrownBy(() -> workers.map(a, items, 5, item -> {
                    if (item == 1) throw new IOException("bad sector");
                    return order.append(item);
                }))
                .isInstanceOf(IOException.class)
                .hasMessage("bad sector");
        assertThat(order).hasToString("056789");
    }

    @Test
    void closingFinishesWhatIsQueuedAndRefusesMore() {
        submit(a, 'a', 50, 1);
        workers.close();
        assertThat(order).hasSize(50);
        assertThatThrownBy(() -> submit(a, 'a', 1, 1)).isInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void amidSmallRequestsALargeSaveRestsSevenTimesAsLongAsTheOneBeforeItMerged() {
        merge(4, 500_000);
        workers.spareACore();
        assertThat(workers.restBefore(a)).isZero();
        assertThat(workers.restBefore(saves)).hasMillis(14);
        nanos.addAndGet(14_000_000);
        assertThat(workers.restBefore(saves)).isZero();
    }

    @Test
    void largeSavesDoNotRestOnAServerThatHasNothingElseToDo() {
        merge(4, 500_000);
        assertThat(workers.restBefore(saves)).isZero();
    }

    @Test
    void aMergeThatWaitedForTheDiskEarnsNoRest() {
        merge(1, 20_000_000);
        workers.spareACore();
        assertThat(workers.restBefore(saves)).isZero();
    }

    @Test
    void noRestIsLongerThanASecond() {
        merge(500, 1_000_000);
        workers.spareACore();
        assertThat(workers.restBefore(saves)).hasSeconds(1);
    }

    /** Closes the pool, which waits until the last slice has been charged. */
    private void merge(int slices, long cost) {
        submit(saves, 's', slices, cost);
        workers.close();
    }

    private void submit(Workers.Account account, char name, int tasks, long cost) {
        for (int i = 0; i < tasks; i++) {
            unfinished.register();
            workers.submit(account, () -> {
                nanos.addAndGet(cost);
                order.append(name);
                unfinished.arriveAndDeregister();
            });
        }
    }

    /** Holds the worker back until all is submitted, and then waits for the end. */
    private void queued(Runnable submissions) {
        CountDownLatch held = new CountDownLatch(1), released = new CountDownLatch(1);
        workers.submit(new Workers.Account(), () -> {
            held.countDown();
            Uninterruptibles.awaitUninterruptibly(released);
        });
        Uninterruptibles.awaitUninterruptibly(held);
        submissions.run();
        released.countDown();
        unfinished.arriveAndAwaitAdvance();
    }
}
