package dev.chunkyard.spread;

import dev.chunkyard.admin.OtherGroups;
import dev.chunkyard.admin.WorldAdmin;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.catalogue.Snapshot;
import dev.chunkyard.cluster.OpenWorlds;
import dev.chunkyard.command.Answer;
import dev.chunkyard.command.Question;
import dev.chunkyard.command.Template;
import dev.chunkyard.command.TemplateState;
import dev.chunkyard.peer.PeerCalls;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** One group's dealings with the others, in both directions. */
public record Neighbours(
        Leaders leaders,
        PlacementTable placement,
        Catalogue catalogue,
        NameCustody names,
        Templates templates,
        Seeds seeds,
        PeerCalls.Handler<Question.Page, String> page)
        implements OtherGroups, OpenWorlds.Questions {
    @Override
    public boolean has(String name) {
        return placement.has(name);
    }

    @Override
    public int locate(String name) throws IOException {
        return names.follow(name, null);
    }

    @Override
    public boolean takeName(String name, String beside) throws IOException {
        if (has(name)) return true;
        int slot = placement.place(beside).getSlot();
        int reached = names.follow(name, slot);
        if (!has(beside)) throw World.elsewhere(beside);
        return placement.hasSlot(reached);
    }

    @Override
    public @Nullable Snapshot seed(String world, String snapshot, @Nullable String clone) throws IOException {
        if (has(Names.world(world))) return null;
        int slot = locate(world);
        if (placement.hasSlot(slot)) return null;
        Template template =
                Template.newBuilder().setWorld(world).setSnapshot(snapshot).build();
        TemplateState state =
                leaders.ask(slot, Question.newBuilder().setTemplate(template)).getTemplate();
        if (!state.getRefusalKind().isEmpty())
            throw new Refusal(Refusal.Kind.valueOf(state.getRefusalKind()), state.getRefusal());
        // Handing a name on relabels its snapshots, which only an admin may cause.
        if (clone != null && state.getFingerprint().isEmpty() && !names.hasSnapshots(clone)) {
            names.give(clone, slot);
            throw has(clone) ? WorldAdmin.taken(clone) : World.elsewhere(clone);
        }
        return seeds.of(template, slot, state);
    }

    @Override
    public Answer answer(Question question) throws IOException {
        return switch (question.getKindCase()) {
            case NAME -> names.answer(question.getName());
            case TEMPLATE ->
                Answer.newBuilder()
                        .setTemplate(templates.describe(question.getTemplate()))
                        .build();
            case PAGE ->
                Answer.newBuilder().setPage(page.answer(question.getPage())).build();
            case LATEST, KIND_NOT_SET -> throw new IOException("that needs a newer Chunkyard");
        };
    }

    @Override
    public TemplateState link(Template template, Path folder) throws IOException {
        return templates.link(template, folder);
    }
}
