package dev.chunkyard.http;

import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import dev.chunkyard.catalogue.Catalogue;
import dev.chunkyard.claim.Claims;
import dev.chunkyard.command.Question;
import dev.chunkyard.history.History;
import dev.chunkyard.map.Atlas;
import dev.chunkyard.node.Node;
import dev.chunkyard.peer.Peers;
import dev.chunkyard.state.PlacementTable;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Refusal;
import io.helidon.http.HeaderNames;
import io.helidon.http.Status;
import io.helidon.webserver.http.Handler;
import io.helidon.webserver.http.HttpRouting;
import io.helidon.webserver.http.ServerResponse;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The routes of the status page. Its files are the same for everyone, and all that it shows comes from {@code /api/}. */
public final class StatusPage {
    private static final String LEAFLET = "/META-INF/resources/webjars/leaflet/1.9.4/dist/";
    private static final List<String> OWN_FILES = List.of(
            "page.css",
            "map.css",
            "icon.svg",
            "page.js",
            "api.js",
            "dom.js",
            "blocks.js",
            "link.js",
            "rows.js",
            "tabs.js",
            "pulse.js",
            "lists.js",
            "server.js",
            "overlays.js",
            "map.js",
            "tiles.js",
            "select.js",
            "history.js");
    private static final Map<String, String> TYPES = Map.of(
            "html", "text/html; charset=utf-8",
            "css", "text/css; charset=utf-8",
            "js", "text/javascript; charset=utf-8",
            "svg", "image/svg+xml");
    private static final Map<String, String> HEADERS = Map.of(
            "Content-Security-Policy",
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
                    + "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy",
            "same-origin",
            "X-Content-Type-Options",
            "nosniff",
            "Referrer-Policy",
            "no-referrer",
            "Cache-Control",
            "no-store");
    private static final Gson JSON = new Gson();
    private static final Logger LOG = LoggerFactory.getLogger(StatusPage.class);

    /** What any token may know, also while the worlds are not open. A part is null if the server has none. */
    private record Server(ClusterApi.@Nullable Cluster cluster, BackupWatch.@Nullable Health backup) {}

    private interface Call {
        Object answer(Query query) throws IOException;
    }

    private final Groups groups = new Groups();

    private volatile @Nullable ClusterApi cluster;

    private final BooleanSupplier running;

    /** Unless the server is {@code running}, some of its parts are missing, and what the rest say would mislead. */
    public StatusPage(BooleanSupplier running) {
        this.running = running;
    }

    public void addRoutes(HttpRouting.Builder routing) {
        routing.get("/", file("page/index.html"));
        for (String name : OWN_FILES) routing.get("/page/" + name, file("page/" + name));
        for (String name : List.of("leaflet.js", "leaflet.css")) routing.get("/page/" + name, file(LEAFLET + name));
        routing.get("/api/server", api(this::server))
                .get("/api/status", api(groups::summary))
                .get(
                        "/api/editors",
                        api(query -> groups.copyFor(query).history().editors(query)))
                .get("/api/map", api(groups::open))
                .get("/api/view", api(query -> groups.copyFor(query).map().view(query)))
                .get("/api/tile", api(query -> groups.copyFor(query).map().tile(query)))
                .get("/api/column", api(query -> groups.copyFor(query).history().column(query)))
                .get("/api/trace", api(query -> groups.copyFor(query).history().trace(query)));
    }

    /** Shows a group's worlds until the result is closed. */
    public Closeable show(
            PlacementTable placement,
            StatusApi status,
            Catalogue catalogue,
            Claims claims,
            Atlas atlas,
            History history) {
        return groups.add(new Groups.Copy(
                placement, status, new MapApi(catalogue, claims, atlas), new HistoryApi(catalogue, history)));
    }

    /** {@code self} is the name of this node, and {@code url} where others are to link to its page. */
    public void showCluster(String self, @Nullable String url, Node node, Peers peers) {
        groups.join(self, url, peers);
        cluster = new ClusterApi(self, node::survey, node::spreading);
    }

    public void showBackup(BackupWatch watch) {
        groups.watch(watch);
    }

    /** A group's part of another node's page. */
    public String answer(int group, Question.Page question) throws IOException {
        return groups.answer(group, question);
    }

    private Server server(Query query) throws IOException {
        if (!running.getAsBoolean()) throw Refusal.overloaded("the server is starting or stopping");
        ClusterApi.Cluster nodes = cluster instanceof ClusterApi api ? api.cluster(query) : null;
        return new Server(nodes, groups.backup(nodes != null && nodes.groups() > 1));
    }

    private static Handler file(String resource) {
        String type = requireNonNull(TYPES.get(resource.substring(resource.lastIndexOf('.') + 1)));
        return (_, response) -> {
            try (InputStream in = requireNonNull(StatusPage.class.getResourceAsStream(resource), resource)) {
                send(response, Status.OK_200, type, in.readAllBytes());
            }
        };
    }

    private static Handler api(Call call) {
        return (request, response) -> {
            Object answer;
            try {
                answer = call.answer(HttpGuard.query(request));
            } catch (Refusal e) {
                refuse(response, statusOf(e), e.getMessage());
                return;
            } catch (IOException e) {
                LOG.warn("The status page could not read: {}", Names.printable(e.toString()));
                refuse(response, Status.INTERNAL_SERVER_ERROR_500, "the server could not read its files; see its log");
                return;
            }
            if (answer instanceof Atlas.Picture picture) sendTile(response, picture);
            else send(response, Status.OK_200, "application/json", utf8(JSON.toJson(answer)));
        };
    }

    private static void sendTile(ServerResponse response, Atlas.Picture picture) {
        response.header("Chunkyard-Stamp", picture.stamp());
        send(response, picture.png().length == 0 ? Status.NO_CONTENT_204 : Status.OK_200, "image/png", picture.png());
    }

    private static void refuse(ServerResponse response, Status status, @Nullable String why) {
        send(response, status, "text/plain; charset=utf-8", utf8(why + "\n"));
    }

    private static void send(ServerResponse response, Status status, String type, byte[] body) {
        HEADERS.forEach(response::header);
        response.status(status).header(HeaderNames.CONTENT_TYPE, type).send(body);
    }

    private static Status statusOf(Refusal refusal) {
        return switch (refusal.kind()) {
            case INVALID, TOO_LARGE -> Status.BAD_REQUEST_400;
            case NO_WORLD, NOT_FOUND -> Status.NOT_FOUND_404;
            case OVERLOADED -> Status.SERVICE_UNAVAILABLE_503;
            default -> Status.CONFLICT_409;
        };
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
