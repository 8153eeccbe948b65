//! Writes past the API server, so that recorded objects keep their UIDs and ages.

use kubectl_capi_shared::{
    encoding::encode_base64,
    object::{Field, group_of},
};
use serde_json::{Value, json};

use crate::{Plane, Run, command};

/// etcd takes 128 at most.
const WRITES_AT_ONCE: usize = 100;

impl Plane {
    /// Stores objects as they are, with no validation.
    pub fn store_as_is(&self, objects: &[Value]) {
        let file = self.dir.join("writes.json");
        for chunk in objects.chunks(WRITES_AT_ONCE) {
            let writes = chunk.iter().map(|object| {
                let [key, value] = [self.key_of(object), object.to_string()].map(encode_base64);
                json!({"requestPut": {"key": key, "value": value}})
            });
            let body = json!({"success": Vec::from_iter(writes)});
            std::fs::write(&file, body.to_string()).unwrap();
            command("curl")
                .args(["--fail", "--silent", "--show-error", "--noproxy", "*"])
                .args(["--data-binary", &format!("@{}", file.display())])
                .arg(format!("{}/v3/kv/txn", self.etcd))
                .run()
                .exits(0);
        }
    }

    fn key_of(&self, object: &Value) -> String {
        let text = |path| Field(object).at(path).text();
        let group = group_of(text("apiVersion"));
        let is_custom = group.contains('.') && !group.ends_with(".k8s.io");
        let parts = [
            "/registry",
            if is_custom { group } else { "" },
            &self.resource(group, text("kind")).plural,
            text("metadata.namespace"),
            text("metadata.name"),
        ];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("/")
    }
}
