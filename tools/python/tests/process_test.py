"""What could crash or hang the interpreter, each in a process of its own."""

import shutil

from fixtures import CONVNET, ENDLESS_LOOP, Case


class ProcessTest(Case):
    def test_parts_outlive_their_model(self) -> None:
        program = """
            import gc, inlet
            def load():
                return inlet.load("testdata/text_form/version2.inlet", mmap=True)
            node, weights = load().nodes[1], load().nodes[0].attrs["value"][2:]
            gc.collect()
            others = [load() for _ in range(10)]
            print(node.op, node.results[0].shape, weights[1])
        """
        self.assertEqual(self.output_of(program), "gather ('n',) 9.0")

    def test_a_model_outlives_its_files_unless_they_are_mapped(self) -> None:
        shutil.copytree("testdata/text_form", self.folder, dirs_exist_ok=True)
        program = """
            import inlet, os, sys
            model, mapped = inlet.load(sys.argv[1]), inlet.load(sys.argv[1], mmap=True)
            weights = model.nodes[0].attrs["value"]
            os.truncate(sys.argv[1] + ".weights", 0)
            print(weights[3], model.run({"index": [3]})["square"])
            try:
                mapped.run({"index": [3]})
            except inlet.Error as error:
                print(error)
        """
        output = self.output_of(program, self.folder / "version2.inlet")
        self.assertRegex(output, r"^9.0 \[9.\]\n.*weights' has changed")

    def test_another_thread_goes_on_and_ctrl_c_stops_a_run(self) -> None:
        program = """
            import inlet, os, signal, sys, threading
            signal.signal(signal.SIGINT, signal.default_int_handler)
            model = inlet.load(sys.argv[1])
            model.run({"x": 0})
            try:
                threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
                model.run({"x": 1})
            except KeyboardInterrupt:
                print(model.run({"x": 0})["last"])
        """
        self.assertEqual(self.output_of(program, self.write(ENDLESS_LOOP)), "0.0")

    def test_python_can_end_while_a_thread_runs(self) -> None:
        program = """
            import inlet, sys, threading, time
            class SlowEnd:
                def __del__(self, sleep=time.sleep):
                    sleep(0.3)
            model = inlet.load(sys.argv[1])
            model.run({"x": 0})
            thread = threading.Thread(target=model.run, args=[{"x": 1}], daemon=True)
            thread.start()
            time.sleep(0.2)
            sys.modules["slow_end"] = SlowEnd()
            print(thread.is_alive())
        """
        self.assertEqual(self.output_of(program, self.write(ENDLESS_LOOP)), "True")

    def test_threads_share_a_model(self) -> None:
        program = """
            import inlet, sys
            from concurrent.futures import ThreadPoolExecutor
            model = inlet.load(sys.argv[1], outputs="scores")
            def work(i):
                legal = model.legalize({node.op for node in model.nodes})
                legal.export(f"{sys.argv[2]}/{i}.onnx")
                inlet.load("testdata/keras/nested.keras3.keras")
                return model.run(seed=1)["scores"].tobytes()
            print(len(set(ThreadPoolExecutor(4).map(work, range(16)))))
        """
        self.assertEqual(self.output_of(program, CONVNET, self.folder), "1")

    def test_a_log_handler_may_raise(self) -> None:
        program = """
            import inlet, logging, sys
            logging.getLogger("inlet").addFilter(lambda record: 1 / 0)
            try:
                inlet.load(sys.argv[1], verbose=True)
            except ZeroDivisionError:
                print(len(inlet.load(sys.argv[1], outputs="scores").outputs))
        """
        self.assertEqual(self.output_of(program, CONVNET), "1")
