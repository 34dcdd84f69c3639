use nearside::contracts::{
    ArtifactDelivery, ErrorCode, ProviderType, SpeechInput, SpeechRequest, TaskResult, non_empty,
};
use nearside::testing::{ScriptedProvider, Step};
use nearside::{Audio, AudioFormat, Config, Engine, Error};

async fn export(engine: &Engine, name: &str) -> Result<TaskResult, Error> {
    let delivery = ArtifactDelivery::new().with_destination_ref(name.parse().unwrap());
    engine
        .run(SpeechRequest::new(SpeechInput::new(non_empty!("Hi"), non_empty!("en")), delivery))
        .await
}

#[tokio::test]
async fn a_configured_folder_gets_whole_files_and_nothing_else_is_a_destination() {
    let home = tempfile::tempdir().unwrap();
    let config = home.path().join("c.toml");
    let text = "builtin = false\n[destinations]\nexports = { dir = \"audio/new\" }\nblocked = { dir = \"c.toml\" }";
    std::fs::write(&config, text).unwrap();
    let sound = Step::Audio(Audio::new(AudioFormat::mono(8000), vec![0; 8]));
    let provider = ScriptedProvider::speech("a", ProviderType::Local).plays([sound]);
    let engine =
        Config::load(&config).unwrap().builder().unwrap().provider(provider).build().unwrap();

    for (name, code) in [
        ("../x", ErrorCode::ArtifactDestinationRefused),
        ("exports/../..", ErrorCode::ArtifactDestinationRefused),
        ("blocked", ErrorCode::ArtifactDestinationWriteFailed),
    ] {
        assert_eq!(export(&engine, name).await.unwrap_err().code(), Some(code));
    }
    assert_eq!(home.path().read_dir().unwrap().count(), 1);

    let result = export(&engine, "exports").await.unwrap();
    let files = home.path().join("audio/new").read_dir().unwrap().map(Result::unwrap);
    let files: Vec<_> =
        files.map(|file| (file.file_name(), file.metadata().unwrap().len())).collect();
    assert_eq!(files, [(format!("{}.wav", result.output.artifact().unwrap().id).into(), 60)]);
}
