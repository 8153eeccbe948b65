//! The objects that a tool will handle, from `-f`.

use std::path::{Path, PathBuf};

use kubectl_capi_shared::{
    discovery::{Discovery, Resource, plural_of},
    documents,
    object::Object,
    report::Finding,
    text::io_reason,
};

use crate::{error::Error, question::not_served};

const MAX_FILE: u64 = 64 << 20;
const MOST_OBJECTS: usize = 10_000;

pub fn read(paths: &[PathBuf]) -> Result<Vec<Object>, Error> {
    let mut objects = Vec::new();
    for path in paths {
        let before = objects.len();
        for file in files(path).map_err(|cause| failure(path, io_reason(&cause)))? {
            objects.extend(read_file(&file)?);
            if objects.len() > MOST_OBJECTS {
                return Err(failure(
                    path,
                    format!("it takes the manifests past the limit of {MOST_OBJECTS} objects"),
                ));
            }
        }
        if objects.len() == before {
            return Err(failure(path, "it holds no Kubernetes object"));
        }
    }
    Ok(objects)
}

fn failure(path: &Path, problem: impl ToString) -> Error {
    let name = if path.as_os_str() == "-" {
        "stdin".into()
    } else {
        path.display().to_string()
    };
    Error::Input {
        name,
        problem: problem.to_string(),
    }
}

/// As in kubectl, a folder stands for the manifests directly in it.
fn files(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = path
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension()
            .is_some_and(|end| ["yaml", "yml", "json"].iter().any(|known| end == *known))
    });
    files.sort();
    Ok(files)
}

fn read_file(path: &Path) -> Result<Vec<Object>, Error> {
    let bytes = if path.as_os_str() == "-" {
        documents::read_limited(std::io::stdin().lock(), MAX_FILE)
    } else {
        documents::read_file(path, MAX_FILE)
    };
    let parsed = bytes.and_then(|bytes| documents::parse(&documents::decode(&bytes)?));
    let mut objects: Vec<_> = documents::objects(parsed.map_err(|cause| failure(path, cause))?)
        .into_iter()
        .map(Object::from)
        .collect();
    if let Some(place) = objects
        .iter()
        .position(|object| object.kind.is_empty() || object.api_version.is_empty())
    {
        return Err(failure(
            path,
            format!("object {} has no kind or no apiVersion", place + 1),
        ));
    }
    let is_foreign = |c: char| !c.is_ascii_alphanumeric() && c != '-';
    if let Some(odd) = objects.iter().find(|it| it.kind.contains(is_foreign)) {
        return Err(failure(path, format!("{:?} cannot be a kind", odd.kind)));
    }
    // It is read by kustomize, and never sent to a server.
    objects.retain(|object| object.group() != "kustomize.config.k8s.io");
    Ok(objects)
}

/// The resource of an object, from discovery or else from a CRD among the manifests.
pub fn resource_of(
    object: &Object,
    all: &[Object],
    discovery: &Discovery,
    notes: &mut Vec<Finding>,
) -> Resource {
    if let Some(served) = discovery.find(object.group(), &object.kind) {
        return served.clone();
    }
    let defines = |crd: &&Object| {
        crd.kind == "CustomResourceDefinition"
            && (
                crd.at("spec.group").text(),
                crd.at("spec.names.kind").text(),
            ) == (object.group(), &object.kind)
    };
    let resource = |plural: &str, namespaced| {
        Resource::new(&object.api_version, &object.kind, plural, namespaced)
    };
    match all.iter().find(defines) {
        Some(crd) => resource(
            crd.at("spec.names.plural").text(),
            crd.at("spec.scope").text() != "Cluster",
        ),
        None => {
            let guess = resource(&plural_of(&object.kind), true);
            notes.push(not_served(&guess.full_name()));
            guess
        }
    }
}
