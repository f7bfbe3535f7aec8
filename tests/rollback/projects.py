"""Real git repositories, and one project per platform with a recording of its CLI.

A platform's function takes what was deployed, oldest first: "AB" is two releases, and "ABA" adds a rollback to
the first. Its answers have the fields, and the order, that the platform's docs or source give.
"""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def paste(command, folder="."):
    pasted = subprocess.run(command, shell=True, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert pasted.returncode == 0, pasted.stdout + pasted.stderr


class Repository:
    def __init__(self, folder):
        self.folder, self.origin = folder, folder.with_name("origin.git")
        git(folder.parent, "init", "--bare", "-b", "main", str(self.origin))
        git(folder.parent, "init", "-b", "main", str(folder))
        self.git("remote", "add", "origin", str(self.origin))
        self.first = self.commit("first")

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def commit(self, name):
        write(self.folder / name, name)
        self.git("add", name)
        self.git("commit", "-m", name)
        return self.git("rev-parse", "HEAD")

    def merge(self, name):
        self.git("switch", "-c", name)
        self.commit(name)
        self.git("switch", "main")
        self.git("merge", "--no-ff", "--no-edit", name)
        return self.git("rev-parse", "HEAD")

    def push(self):
        self.git("push", "-u", "origin", "main")

    def pushed_files(self):
        return git(self.origin, "ls-tree", "-r", "--name-only", "main").split()


def numbered(deployed):
    """Number, content, and the number under which that content first went out. Newest first."""
    return [(number, content, deployed.index(content) + 1) for number, content in enumerate(deployed, 1)][::-1]


def day(number):
    return f"2026-03-{number:02}T10:00:00.000Z"


def sha(content):
    return content.lower() * 40


def vercel(cli, deployed):
    write(".vercel/project.json", {"projectId": "prj_shop", "orgId": "team_acme"})
    rows = [
        {"uid": f"dpl_{content}", "created": number, "readyState": "READY", "readySubstate": "PROMOTED"}
        for number, content, first in numbered(deployed)
        if number == first
    ]
    never_served = [
        {"uid": "dpl_staged", "created": 1.5, "readyState": "READY", "readySubstate": "STAGED"},
        {"uid": "dpl_failed", "created": 99, "readyState": "ERROR"},
    ]
    cli.on(
        "api /v9/projects/prj_shop/domains", json={"domains": [{"name": "*.shop.example"}, {"name": "shop.example"}]}
    )
    cli.on("api /v6/deployments?projectId=prj_shop&target=production", json={"deployments": rows + never_served})
    cli.on("api /v13/deployments/shop.example", json={"id": f"dpl_{deployed[-1:]}"})


def fly_release(version, image, status="complete"):
    return {"ID": f"r{version}", "Version": version, "Status": status, "ImageRef": image}


def fly(cli, deployed):
    write("fly.toml", "app = 'shop'\n[http_service]\ninternal_port = 8080\n")
    rows = [fly_release(number, f"images.example/shop:{content}") for number, content, _ in numbered(deployed)]
    cli.on("releases --image --app shop --json", json=rows)


def netlify(cli, deployed):
    write("netlify.toml", "[build]\n")
    write(".netlify/state.json", {"siteId": "site-1"})
    rows = {
        content: {"id": f"dep{content}", "state": "ready", "created_at": day(first), "published_at": day(first)}
        for _, content, first in numbered(deployed)
    }
    failed = {"id": "failed", "state": "error", "created_at": day(20), "published_at": None}
    cli.on("api getSite", json={"id": "site-1", "published_deploy": rows.get(deployed[-1:])})
    cli.on("api listSiteDeploys", json=[failed, *rows.values()])


def render(cli, deployed):
    write("render.yaml", "services:\n- {type: web, name: shop}\n- {type: worker, name: mail}\n")
    services = [{"service": {"id": f"srv-{name}", "name": name}} for name in ("shop", "mail")]
    cli.on("services --output json", json=[*services, {"postgres": {"id": "dpg-1", "name": "shop"}}])
    rows = [
        {
            "id": f"dep-{number}",
            "commit": {"id": sha(content)},
            "status": "live" if number == len(deployed) else "deactivated",
            "trigger": "api",
            "createdAt": day(number),
        }
        for number, content, _ in numbered(deployed)
    ]
    failed = {"id": "dep-failed", "commit": {"id": sha("f")}, "status": "build_failed", "createdAt": day(20)}
    cli.on("deploys list srv-shop --output json", json=[failed, *rows])


def heroku(cli, deployed):
    if not Path(".git").exists():
        git(".", "init")
        git(".", "remote", "add", "heroku", "https://git.heroku.com/shop.git")
    rows = [
        {
            "version": number,
            "description": f"Deploy {sha(content)[:8]}" if number == first else f"Rollback to v{first}",
            "status": "succeeded",
            "current": number == len(deployed),
            "eligible_for_rollback": True,
        }
        for number, content, first in numbered(deployed)
    ]
    cli.on("releases -a shop", json=rows)


def helm_revision(number, status, description="Upgrade complete"):
    return {"revision": number, "status": status, "chart": "shop-1.0.0", "description": description}


def helm(cli, deployed):
    write("Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    releases = [
        {"name": "web", "namespace": "prod", "chart": "shop-1.0.0"},
        {"name": "shop", "namespace": "prod", "chart": "shop-admin-1.0.0"},
    ]
    cli.on("list", json=releases)
    rows = [
        helm_revision(
            number,
            "deployed" if number == len(deployed) else "superseded",
            "Upgrade complete" if number == first else f"Rollback to {first}",
        )
        for number, _, first in numbered(deployed)
    ]
    cli.on("history web", json=rows[::-1])
    if not deployed:
        cli.on("history web", stderr="Error: release: not found\n", status=1)


def deployment(name, namespace="prod"):
    return f"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\n  namespace: {namespace}\n"


def replica_set(name, owner, revisions):
    annotations = {"deployment.kubernetes.io/revision": revisions[-1]}
    if revisions[:-1]:
        annotations["deployment.kubernetes.io/revision-history"] = ",".join(revisions[:-1])
    return {"metadata": {"name": name, "annotations": annotations, "ownerReferences": [{"uid": owner}]}}


def kubernetes(cli, deployed):
    write("k8s/app.yaml", "kind: Service\nmetadata: {name: shop}\n---\n" + deployment("shop"))
    cli.on("config current-context", "live-cluster\n")
    found = {"metadata": {"uid": "u1"}, "spec": {"selector": {"matchLabels": {"app": "shop"}}}}
    cli.on("get deployment/shop", json=found if deployed else None)
    sets = [
        replica_set(f"shop-{content}", "u1", [str(number) for number, one in enumerate(deployed, 1) if one == content])
        for content in sorted(set(deployed))
    ]
    cli.on("get replicasets --selector app=shop", json={"items": [*sets, replica_set("shop-canary-x", "u2", ["9"])]})


def workflow_run(number, content, days_ago, **changes):
    time = (datetime.now(UTC) - timedelta(days=days_ago)).strftime("%Y-%m-%dT%H:%M:%SZ")
    row = {"databaseId": number, "headSha": sha(content), "headBranch": "main", "event": "push"}
    return row | {"status": "completed", "conclusion": "success", "createdAt": time, "startedAt": time} | changes


def github_actions(cli, deployed):
    write(".github/workflows/deploy.yml", "on: push\n")
    rows = {}
    for number, content, first in numbered(deployed)[::-1]:
        rows[first] = workflow_run(first, content, 20 - first, startedAt=workflow_run(0, "", 20 - number)["startedAt"])
    cli.on("run list --workflow deploy.yml", json=list(rows.values())[::-1])


RUNNABLE = {
    vercel: ("vercel", "rollback dpl_A --scope team_acme"),
    fly: ("fly", "deploy --image images.example/shop:A --app shop"),
    netlify: ("netlify", """api restoreSiteDeploy --data '{"site_id": "site-1", "deploy_id": "depA"}'"""),
    render: ("render", f"deploys create srv-shop --commit {sha('A')} --wait --confirm"),
    heroku: ("heroku", "releases:rollback v1 -a shop"),
    helm: ("helm", "rollback web 1 --namespace prod"),
    kubernetes: ("kubectl", "rollout undo deployment/shop --to-revision=1 --namespace prod --context live-cluster"),
}
"""Each project's program, and the arguments that take it from "AB" back to A."""
WITH_CLI = RUNNABLE | {github_actions: ("gh", "run rerun 1")}


def start(programs, project, deployed):
    program, rollback = WITH_CLI[project]
    cli = programs.add(program).on(" ".join(rollback.split()[:2]), "Rolled back\n")
    project(cli, deployed)
    return cli
