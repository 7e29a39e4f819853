"""Files on Azure."""

from azure_servers import ACCOUNT, AzureFront

from harness.ports import reserve_port

# It takes two ranges.
LARGE = "n,text\n" + "".join(f"{n},{'x' * 1000}\n" for n in range(9000))


def is_second_range(span):
    return span is not None and not span.startswith("bytes=0-")


def test_an_account_key_and_a_shared_access_signature_sign_in(azure, azurite):
    azure.put("2027/a.csv", "n\n1\n")
    for login in ({"account_key": "${env:KEY}"}, {"sas_token": "${env:SAS}"}):
        azure.signs_in(account=ACCOUNT, endpoint=azurite.endpoint, **login)
        azure.takes("./2027/*.csv")
        assert azure.run()["read"] == 1
    assert (
        azure.as_of()
        == azure.container.get_blob_client("in coming/2027/a.csv").get_blob_properties().last_modified
    )


def test_a_service_principal_reads_every_page_skips_directories_and_renews_its_token(azure):
    for number in range(5):
        azure.put(f"{number}.csv", f"n\n{number}\n")
    azure.put("directory.csv", b"", metadata={"hdi_isfolder": "true"})
    with AzureFront(azure, token_seconds=0) as front:
        azure.takes()
        azure.run()
    assert azure.values("n") == [(str(number),) for number in range(5)]
    assert sum("marker=" in path for path, _ in front.requests) == 2
    assert len(front.tokens) == len(front.requests)


def test_a_wrong_credential_is_not_retried_and_is_not_shown(azure, azurite):
    azure.site.environment["STRING"] = azurite.connection_string.replace(azurite.key, "aHVudGVyMg==")
    azure.takes()
    output = azure.fails(78)
    assert ("Azure answers 403" in output, "aHVudGVyMg" in output) == (True, False)
    with AzureFront(azure):
        azure.site.environment["CLIENT_SECRET"] = "hunter2"
        azure.takes()
        output = azure.fails(78)
    assert ("answers 401 invalid_client" in output, "hunter2" in output) == (True, False)


def test_a_dead_host_and_a_missing_container_are_retried_later(azure):
    azure.container.delete_container()
    azure.takes()
    assert "404 ContainerNotFound" in azure.fails(75)
    azure.connection["endpoint"] = f"http://127.0.0.1:{reserve_port()}/{ACCOUNT}"
    azure.takes()
    assert "connect to server" in azure.fails(75)


def test_a_blob_that_changes_between_two_ranges_lands_nothing_and_a_failed_range_is_asked_for_again(azure):
    azure.put("a.csv", LARGE)

    def replace(path, span):
        if is_second_range(span):
            azure.put("a.csv", LARGE.replace("xx", "yy"))

    with AzureFront(azure, replace):
        azure.takes(extract="incremental")
        assert "a.csv changed while it was read" in azure.fails(75)
    faults = iter([503, "cut off", None])
    with AzureFront(azure, lambda path, span: next(faults) if is_second_range(span) else None) as front:
        azure.takes(extract="incremental")
        assert azure.run()["inserted"] == 9000
    assert (list(faults), len(front.tokens)) == ([], 1)
    assert azure.values("count(distinct n), min(text), max(text)") == [(9000, "y" * 1000, "y" * 1000)]
