import subprocess
import sys


def run(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_importing_the_package_loads_nothing_heavy():
    heavy = "{'tensorflow', 'keras', 'sklearn', 'numpy', 'openvino', 'transformers'}"
    assert run(f"import sys, skthreat; print({heavy} & set(sys.modules))") == "set()"


def test_the_fast_detector_needs_no_tensorflow():
    code = (
        "import sys, skthreat\n"
        "skthreat.make_detector('fast').fit(['a fool', 'a day'] * 5, [1, 0] * 5).predict(['a'])\n"
        "print({'tensorflow', 'keras', 'openvino'} & set(sys.modules))"
    )
    assert run(code) == "set()"


def test_a_cold_start_is_silent_and_opens_no_socket(tiny_model, tmp_path):
    # OpenVINO's telemetry keeps quiet when it sees CI set, and sends from a process of its own.
    code = f"""
import os, sys
os.environ.pop("CI", None)
os.environ.update(SKTHREAT_CACHE={str(tmp_path)!r}, HOME={str(tmp_path)!r})
events = []
watched = ("socket.connect", "socket.getaddrinfo", "socket.sendto", "urllib.Request", "os.fork")
sys.addaudithook(lambda event, _: event in watched and events.append(event))
import skthreat
skthreat.BertClassifier(model={tiny_model!r}, epochs=1).fit(["a", "b"], [0, 1]).predict(["a"])
print(events, sys.modules["openvino_telemetry"], "TF_CPP_MIN_LOG_LEVEL" in os.environ)
"""
    assert run(code) == "[] None False"
