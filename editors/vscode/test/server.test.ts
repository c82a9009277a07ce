// Workspace trust, and a server that is mismatched, dies or is missing. The workspace's settings name `wrapper` as the binary.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { after, test } from "node:test";
import { editor, expectText, until } from "./editor";

const notifications = () => editor.page.locator(".notification-list-item-message");
const status = (text: string) => editor.page.locator(`.statusbar-item[aria-label*="${text}"]`).waitFor();
const serverId = () => Number(readFileSync(editor.path("server.pid"), "utf8"));

export function lifeCycle(): void {
  after(async () => {
    editor.configure({});
    await status("skald is ready");
    await editor.command("Notifications: Clear All Notifications");
  });

  void test("an untrusted workspace runs only what is asked for, and can't choose the binary", async () => {
    await editor.open("watched.fut");
    await editor.runAt("scaled", "Evaluate");
    await editor.expectResult("scaled", /^= 300/);
    await editor.runAt("scaled", "Pin Result");
    await expectText(notifications(), /needs a trusted workspace/);
    assert.equal((await editor.results()).length, 1);
    assert(!existsSync(editor.path("server.pid")));
  });

  void test("once it's trusted, comments run, and its mismatched binary is explained", async () => {
    await editor.trust();
    await expectText(notifications(), /"\.\/wrapper" is version 0\.0\.0, but this extension is \d/);
    await editor.open("watched.fut");
    await editor.expectResult(">>>", /^= 42/);
  });

  void test("a killed server restarts with its pins, and the log tells of it", async () => {
    await editor.runAt("scaled", "Pin Result");
    await editor.expectResult("scaled", /^◉ = 300/);
    const killed = serverId();
    process.kill(killed, "SIGKILL");
    await until(serverId, (id) => id > 0 && id !== killed, "a new server");
    await status("skald is ready");
    await editor.expectResult("scaled", /^◉ = 300/);
    await editor.replace("3i32", "4i32");
    await editor.expectResult("scaled", /^◉ = 400/);
    await editor.command("skald: Show Log");
    await editor.expectLine(/Server will restart/);
    await editor.command("View: Toggle Panel Visibility");
  });

  void test("a setting that the server quotes is no link", async () => {
    editor.configure({ "skald.server.path": "./wrapper", "skald.timeLimit": "[here](command:skald.showLog)" });
    await expectText(notifications(), /\[here\] ?\(command:/);
    assert.equal(await notifications().locator("a").count(), 0);
  });

  void test("a missing binary is explained", async () => {
    editor.configure({ "skald.server.path": "./absent" });
    await expectText(notifications(), /there is no program "\.\/absent"\. Set skald\.server\.path/);
    await status("skald has stopped");
  });
}
