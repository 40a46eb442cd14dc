package dev.chunkyard.example.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.openshift.api.model.monitoring.v1.PodMonitor;
import io.fabric8.openshift.api.model.monitoring.v1.PrometheusRule;
import io.fabric8.openshift.api.model.monitoring.v1.ServiceMonitor;
import java.util.List;

/** The files of deploy/kubernetes as objects of the Kubernetes model. */
final class Manifests {
    static final String FOLDER = "deploy/kubernetes/";

    private static final List<Class<? extends HasMetadata>> KINDS = List.of(
            StatefulSet.class,
            Deployment.class,
            Service.class,
            NetworkPolicy.class,
            PodDisruptionBudget.class,
            ServiceMonitor.class,
            PodMonitor.class,
            PrometheusRule.class);

    /** The model keeps the fields that it does not know. This refuses them. */
    private static final ObjectMapper STRICT = JsonMapper.builder()
            .annotationIntrospector(new JacksonAnnotationIntrospector() {
                @Override
                public Boolean hasAnySetter(Annotated member) {
                    return false;
                }
            })
            .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
            .build();

    private Manifests() {}

    static HasMetadata parse(JsonNode document) {
        Class<? extends HasMetadata> kind = KINDS.stream()
                .filter(known ->
                        HasMetadata.getKind(known).equals(document.path("kind").asText())
                                && HasMetadata.getApiVersion(known)
                                        .equals(document.path("apiVersion").asText()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("unknown kind or version in " + document));
        return STRICT.convertValue(document, kind);
    }

    /** The first object of a file, with patches applied. */
    static <T> T read(Class<T> kind, String file, String... patches) {
        JsonNode document = Checkout.yaml(FOLDER + file);
        for (String patch : patches) document = merge(document, Checkout.yaml(FOLDER + patch));
        return kind.cast(parse(document));
    }

    /** A strategic merge, for lists whose items have names. */
    private static JsonNode merge(JsonNode base, JsonNode patch) {
        if (base instanceof ObjectNode object) {
            patch.forEachEntry((key, value) -> object.set(key, merge(object.path(key), value)));
            return object;
        }
        if (!(base instanceof ArrayNode list)) return patch;
        for (JsonNode item : patch) {
            list.valueStream()
                    .filter(old -> old.required("name").equals(item.required("name")))
                    .findFirst()
                    .ifPresentOrElse(old -> merge(old, item), () -> list.add(item));
        }
        return list;
    }
}
