import pandas as pd
from helpers import Redis, Server, Worker, two_blobs
from playwright.sync_api import expect


def test_a_site_under_a_prefix_with_remote_workers_outlives_redis(visit, tmp_path):
    table = pd.DataFrame(two_blobs(), columns=["a", "b"]).to_csv(index=False).encode()
    with Redis() as redis, Worker(CLUSTERDECK_REDIS_URL=redis.url):
        environment = {"CLUSTERDECK_REDIS_URL": redis.url, "CLUSTERDECK_HOME": str(tmp_path)}
        options = "--public", "--prefix", "/deck"
        with Server(*options, **environment) as first, Server(*options, **environment) as second:
            one, asked = visit(f"{first.url}/deck").open("/data?data=six-points"), []
            one.page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
            one.upload("blobs.csv", table)
            assert "deleted after 7 days" in asked[0]
            one.press("Cluster it →")
            expect(one.headline).to_contain_text("2 clusters")
            other = visit(f"{second.url}/deck").open(one.page.url.removeprefix(one.url))
            expect(other.headline).to_contain_text("2 clusters")

            redis.__exit__()
            one.page.get_by_role("button", name="Are they real?").click()
            expect(one.page.locator("#panel-evidence")).to_contain_text("Redis) is not answering")
            with Redis(redis.port):
                one.page.get_by_role("button", name="Retry").first.click()
                expect(one.settle().page.locator(".verdict")).to_contain_text("Separate groups")
                assert len(pd.read_csv(one.download("Labels as CSV"))) == 200
                for visitor in (one, other):
                    visitor.page.close()
