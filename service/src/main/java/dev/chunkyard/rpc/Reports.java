package dev.chunkyard.rpc;

import static java.util.Objects.requireNonNull;

import dev.chunkyard.format.BlockEntity;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.Cells;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.Decoded;
import dev.chunkyard.format.Nbt;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.snapshot.Difference;
import dev.chunkyard.survey.Census;
import dev.chunkyard.survey.Census.Count;
import dev.chunkyard.survey.Survey;
import dev.chunkyard.v1.ChunkReport;
import dev.chunkyard.v1.DimensionReport;
import dev.chunkyard.v1.RollbackReport;
import dev.chunkyard.v1.StageProgress;
import dev.chunkyard.v1.WorldName;
import dev.chunkyard.v1.WorldReport;
import dev.chunkyard.world.World;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import net.kyori.adventure.nbt.TagStringIO;

/** Turns what surveys and rollbacks found into Protobuf. */
final class Reports {
    private static final int ENTITIES_SHOWN = 1000;
    private static final int TEXT_SHOWN = 1000;
    private static final int NBT_BYTES_PARSED = 64 << 10;

    private Reports() {}

    static StageProgress progress(String stage, long done, long total) {
        return StageProgress.newBuilder()
                .setStage(stage)
                .setDone(done)
                .setTotal(total)
                .build();
    }

    static WorldReport world(Survey survey) {
        WorldReport.Builder report =
                WorldReport.newBuilder().setWorld(survey.world()).addAllNotes(survey.notes());
        survey.dimensions()
                .forEach((key, census) -> report.addDimensions(dimension(census)
                        .setDimension(key)
                        .setHasSky(requireNonNull(survey.sky().get(key)))));
        return report.build();
    }

    private static DimensionReport.Builder dimension(Census census) {
        DimensionReport.Builder report = DimensionReport.newBuilder()
                .setFinished(census.count(Count.FINISHED))
                .setUnlit(census.count(Count.UNLIT))
                .setMixed(census.count(Count.MIXED))
                .setUnfinished(census.count(Count.UNFINISHED))
                .setDamaged(census.count(Count.DAMAGED))
                .setTooOld(census.count(Count.TOO_OLD))
                .setVoidChunks(census.count(Count.VOID))
                .setBlockEntities(census.count(Count.BLOCK_ENTITIES))
                .putAllDataVersions(census.versions())
                .putAllUnknownBlocks(census.unknownBlocks())
                .addAllProblems(census.problems());
        return census.bounds() instanceof Box bounds ? report.setBounds(Wire.box(bounds)) : report;
    }

    static ChunkReport chunk(Decoded.Finished finished) throws IOException {
        ChunkData chunk = finished.chunk();
        Map<String, Integer> blocks = new TreeMap<>();
        Map<String, Integer> biomes = new TreeMap<>();
        for (SectionData section : chunk.sections()) {
            for (short index : section.blocks().indices())
                blocks.merge(section.blocks().palette().get(index).name(), 1, Integer::sum);
            for (short index : section.biomes().indices())
                biomes.merge(section.biomes().palette().get(index), 1, Integer::sum);
        }
        ChunkReport.Builder report = ChunkReport.newBuilder()
                .setX(chunk.pos().x())
                .setZ(chunk.pos().z())
                .setDataVersion(chunk.dataVersion())
                .setNewestWriter(chunk.provenance().newestWriter())
                .setVersion(chunk.version())
                .setMinY(chunk.minSection() * 16)
                .setMaxY(chunk.endSection() * 16 - 1)
                .setLit(finished.light() != null)
                .putAllBlocks(blocks)
                .putAllBiomes(biomes)
                .setBlockEntityCount(chunk.entities().size());
        for (int cell : chunk.entities().keySet().stream()
                .sorted()
                .limit(ENTITIES_SHOWN)
                .toList()) {
            BlockEntity entity = requireNonNull(chunk.entities().get(cell));
            report.addBlockEntitiesBuilder()
                    .setX(Cells.worldX(chunk.pos(), cell))
                    .setY(Cells.worldY(cell))
                    .setZ(Cells.worldZ(chunk.pos(), cell))
                    .setBlock(chunk.block(cell).toString())
                    .setHandler(Objects.requireNonNullElse(entity.handler(), ""))
                    .setData(text(entity.data()));
        }
        for (var tag : chunk.tags().entrySet()) report.putTags(tag.getKey(), text(tag.getValue()));
        return report.build();
    }

    static RollbackReport.Builder rollback(World world, Difference difference) {
        return RollbackReport.newBuilder()
                .setWorld(WorldName.newBuilder()
                        .setName(world.name())
                        .setId(world.ref().id().toString()))
                .setChunks(difference.chunks())
                .setBlocks(difference.blocks())
                .setBlockEntities(difference.blockEntities())
                .setBiomeCells(difference.biomeCells())
                .setTags(difference.tags())
                .putAllCommonest(difference.commonest())
                .setNewer(chunks(difference.newer()))
                .setSkipped(chunks(difference.skipped()))
                .setLeft(chunks(difference.left()))
                .setCut(chunks(difference.cut()));
    }

    private static RollbackReport.Chunks.Builder chunks(Difference.Tally chunks) {
        return RollbackReport.Chunks.newBuilder().setCount(chunks.count()).addAllExamples(chunks.examples());
    }

    static String text(Nbt value) throws IOException {
        if (value.bytes() > NBT_BYTES_PARSED) return value.toString();
        String text = TagStringIO.tagStringIO().asString(value.parse());
        return text.length() > TEXT_SHOWN ? text.substring(0, TEXT_SHOWN) + "..." : text;
    }
}
