package dev.chunkyard.spread;

import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.SnapshotTable;
import dev.chunkyard.command.Answer;
import dev.chunkyard.command.Command;
import dev.chunkyard.command.Fields;
import dev.chunkyard.command.NamePlace;
import dev.chunkyard.command.PlaceName;
import dev.chunkyard.command.Question;
import dev.chunkyard.commit.Proposer;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.world.Names;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the group that has a name, and hands free names from group to group. The giver commits first, and from then on nobody
 * has the name. Whoever next looks for it brings the taker the news, so a crash in between leaves nothing to clean up.
 */
public final class NameCustody {
    private static final int MOST_HOPS = 256;
    private static final int STEM_CHARACTERS = 40;
    private static final Logger LOG = LoggerFactory.getLogger(NameCustody.class);

    private final Leaders leaders;
    private final PlacementTable placement;
    private final Catalogue catalogue;
    private final SnapshotTable snapshots;
    private final Proposer proposer;

    public NameCustody(
            Leaders leaders,
            PlacementTable placement,
            Catalogue catalogue,
            SnapshotTable snapshots,
            Proposer proposer,
            MeterRegistry registry) {
        Gauge.builder("chunkyard.cluster.moved.names", placement, PlacementTable::movedNames)
                .description("Names of which the group keeps a note, since they have left their own slots")
                .register(registry);
        this.leaders = leaders;
        this.placement = placement;
        this.catalogue = catalogue;
        this.snapshots = snapshots;
        this.proposer = proposer;
    }

    /** The name's slot now. With {@code wantedAt} it is that one, unless a world has the name or it is in that slot's group. */
    int follow(String name, @Nullable Integer wantedAt) throws IOException {
        Question.Name.Builder question = Question.Name.newBuilder().setKnown(placement.place(name));
        if (wantedAt != null) question.setWantedAt(wantedAt);
        for (int hops = 0; hops < MOST_HOPS; hops++) {
            Answer answer = leaders.ask(
                    question.getKnown().getSlot(), Question.newBuilder().setName(question));
            if (answer.getHeld()) return answer.getPlace().getSlot();
            question.setKnown(answer.getPlace());
        }
        throw new IOException("the name " + Names.quote(name) + " keeps moving");
    }

    Answer answer(Question.Name question) throws IOException {
        NamePlace known = question.getKnown();
        String name = known.getName();
        if (!placement.hasSlot(known.getSlot())) throw new IOException("it has just been split");
        if (known.getGeneration() > placement.place(name).getGeneration())
            proposer.commit(
                    Command.newBuilder().setPlaceName(PlaceName.newBuilder().setPlace(known)));
        if (question.hasWantedAt() && placement.has(name)) give(name, question.getWantedAt());
        NamePlace place = placement.place(name);
        return Answer.newBuilder()
                .setPlace(place)
                .setHeld(placement.hasSlot(place.getSlot()))
                .build();
    }

    /** Whether a deleted world has left snapshots under a name. */
    boolean hasSnapshots(String name) {
        return snapshots.worlds().containsValue(name);
    }

    /** Does nothing if a world has the name, or this group has that slot. */
    void give(String name, int slot) throws IOException {
        proposer.withName(name, () -> {
            if (placement.hasSlot(slot) || catalogue.exists(name)) return false;
            NamePlace now = placement.place(name);
            PlaceName.Builder command = PlaceName.newBuilder()
                    .setPlace(now.toBuilder().setSlot(slot).setGeneration(now.getGeneration() + 1));
            snapshots.worlds().forEach((id, owner) -> {
                if (owner.equals(name)) command.addFormerWorlds(Fields.of(id));
            });
            if (command.getFormerWorldsCount() > 0) {
                command.setFormerName(formerName(name));
                LOG.info(
                        "The snapshots of deleted world {} are now listed under {}",
                        Names.quote(name),
                        Names.quote(command.getFormerName()));
            }
            return proposer.commit(Command.newBuilder().setPlaceName(command));
        });
    }

    /** Snapshots are found by their world's name, so those that stay need one that this group has, and that no pattern for its neighbours matches. */
    private String formerName(String name) throws IOException {
        String stem = name.substring(
                0, name.offsetByCodePoints(0, Math.min(STEM_CHARACTERS, name.codePointCount(0, name.length()))));
        for (int number = 1; ; number++) {
            String former = "deleted." + stem + "." + number;
            if (placement.has(former) && !catalogue.exists(former) && !hasSnapshots(former)) return former;
        }
    }
}
